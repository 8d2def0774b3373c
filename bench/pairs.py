"""How many of the two-person pairs that a sweep sends to the LLM are true replies.

python -m bench.pairs --data DIR
"""

import argparse
import gzip
import json
import subprocess
import sys
from collections import Counter
from math import sqrt
from pathlib import Path

from bench.measure import environment, insight, report, scratch_home
from tests.support.scripted_llm import ScriptedLlm


def pairs_sent(messages: Path, *sweep_options: str) -> list[dict[str, str]]:
    with scratch_home() as home, ScriptedLlm() as llm, gzip.open(messages, "rt", encoding="utf-8") as lines:
        unquoted = (json.dumps(json.loads(line) | {"reply_to_message_id": None}) + "\n" for line in lines)
        (home.root / "chat.jsonl").write_text("".join(unquoted))
        insight(home, "import", home.root / "chat.jsonl")
        insight(home, "sweep", *sweep_options, extra=llm.environment)
        listed = subprocess.check_output(
            [sys.executable, "-m", "insight_cli", "pairs", "--json"], env=environment(home)
        )
    return [row for row in map(json.loads, listed.splitlines()) if row["state"] != "pending"]


def score(data: Path, name: str, rows: list[dict[str, str]]) -> dict[str, float]:
    with scratch_home() as home:
        predicted = home.root / "pairs.jsonl"
        predicted.write_text("".join(json.dumps(row) + "\n" for row in rows))
        scorer = [
            sys.executable,
            data.parent / "tools" / "score.py",
            "pairs",
            data / f"{name}.links.jsonl.gz",
        ]
        return json.loads(subprocess.check_output([*scorer, predicted]))


def wilson(share: float, count: float, z: float = 1.96) -> tuple[float, float]:
    centre, spread = (
        share + z * z / (2 * count),
        z * sqrt(share * (1 - share) / count + z * z / (4 * count**2)),
    )
    return (centre - spread) / (1 + z * z / count), (centre + spread) / (1 + z * z / count)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", default="dev")
    arguments = parser.parse_args()
    for corpus, options in (("irc", ()), ("weibo", ("--max-pairs", "40"))):
        name = f"{corpus}-{arguments.split}"
        sent = pairs_sent(arguments.data / f"{name}.messages.jsonl.gz", *options)
        scored = score(arguments.data, name, [row for row in sent if row["kind"] == "conversation"])
        low, high = wilson(scored["precision"] / 100, scored["pairs"])
        per_group = Counter(row["group_id"] for row in sent).values()
        report(
            name,
            f"{scored['precision']}% of {scored['pairs']} (95% interval {low:.0%} to {high:.0%}); "
            f"{len(per_group)} groups sent {min(per_group)} to {max(per_group)} each",
        )
