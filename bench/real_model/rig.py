"""What the three trials share: the logs, and a checkout driven through its public interfaces alone."""

import gzip
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from prometheus_client.parser import text_string_to_metric_families

from bench.measure import environment
from bench.real_model.tap import Tap
from bench.runtime_rig import TOKEN, Server
from insight_core.base.home import Home
from tests.support.scripted_onebot import ScriptedOneBot

type Row = dict[str, Any]

LOGS = ("forum-anime", "forum-game", "g0v")
# Prompts are written against `dev`. Figures come from `test`.
FIRST_ROW = {"dev": 6_000, "test": 21_000}
PATIENCE = 1800


@dataclass(frozen=True)
class Rig:
    checkout: Path
    data: Path
    part: str
    home: Home
    tap: Tap

    def log(self, name: str) -> tuple[list[Row], list[Row]]:
        """The rows before this part, and those from it on."""
        with gzip.open(self.data / f"{name}.messages.jsonl.gz", "rt", encoding="utf-8") as lines:
            rows = list(map(json.loads, lines))
        return rows[: FIRST_ROW[self.part]], rows[FIRST_ROW[self.part] :]

    def settings(self, *, llm: bool = True, **more: object) -> dict[str, str]:
        """Defaults, but for the time that a model on two cores needs."""
        endpoint = {"base_url": self.tap.url, "model": "real", "timeout_seconds": PATIENCE, "concurrency": 1}
        chosen = {f"llm__{key}": value for key, value in endpoint.items() if llm} | more
        code = {"PYTHONSAFEPATH": "1", "PYTHONPATH": str(self.checkout)}
        return code | {f"INSIGHT_{key.upper()}": str(value) for key, value in chosen.items()}

    def insight(self, *arguments: object, llm: bool = False) -> list[Row]:
        command = [sys.executable, "-m", "insight_cli", *map(str, arguments), "--json"]
        env = environment(self.home, self.settings(llm=llm))
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        if done.returncode and not done.stdout:
            raise SystemExit(f"{arguments} failed: {done.stderr}")
        return list(map(json.loads, done.stdout.splitlines()))

    def import_rows(self, rows: Iterable[Row]) -> None:
        file = self.home.root / "history.jsonl"
        file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        self.insight("import", file)


def say(qq: ScriptedOneBot, row: Row, ago: float = 0, **options: object) -> None:
    said = {"group": row["group_id"], "user": row["user_id"], "name": row["sender_name"]}
    ids = {"message_id": row["message_id"], "quote": row["reply_to_message_id"]}
    qq.say(row["plain_text"], **(said | ids | options), time=int(time.time() - ago))


def outcomes(server: Server) -> Counter[str]:
    """How the turns so far have ended."""
    url, headers = f"http://127.0.0.1:{server.port}/metrics", {"Authorization": f"Bearer {TOKEN}"}
    families = text_string_to_metric_families(httpx.get(url, headers=headers, timeout=60).text)
    samples = (each for family in families for each in family.samples if each.name == "insight_turns_total")
    return Counter({each.labels["outcome"]: int(each.value) for each in samples})


def next_outcome(server: Server, before: Counter[str]) -> Counter[str]:
    deadline = time.monotonic() + PATIENCE
    while not (new := outcomes(server) - before):
        if time.monotonic() > deadline:
            raise SystemExit("A turn never ended")
        time.sleep(1)
    return new
