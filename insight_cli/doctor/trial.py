"""A made-up chat, through every stage. It has a scratch home, default settings and no LLM."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from chat_runtime.app import create_app
from chat_runtime.runtime import Runtime
from insight_cli.doctor.findings import Finding
from insight_cli.options import chosen_groups
from insight_cli.sweep import run_sweep
from insight_core.base.clock import HOUR
from insight_core.base.errors import InsightError, describe
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.pipeline.overview import status_rows
from insight_core.pipeline.settlement import settle_exposures, update_verdicts
from insight_core.workspace import Workspace

Post = Callable[[str, object], Awaitable[Any]]

_BOT, _GROUP, _MEMBER = "10001", "1", "20001"
_MESSAGE, _REPLY, _FACT = "今天加班好累啊", "辛苦了，早点休息", "最近总是加班"
_EXCHANGES = [(_MESSAGE, _REPLY), ("终于考完试了", "恭喜恭喜"), ("今天好倒霉", "抱抱，别难过")]
_TURN = {"bot_id": _BOT, "scope": "group", "group_id": _GROUP, "user_id": _MEMBER}
_TOKEN = "trial"  # nothing listens: requests go straight to the application
_ADVICE = "Check that the temporary folder has room. If it has, install Group Insight again."


class _Trial:
    """Each stage returns what it saw, or raises InsightError."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def stages(self) -> list[Callable[[], str]]:
        return [self.record, self.learn, self.remember, self.answer, self.settle, self.forget]

    def record(self) -> str:
        events, start = [], int(time.time()) - 2 * HOUR
        numbers = count(1)
        for turn, (trigger, reply) in enumerate(_EXCHANGES):
            asked, moment, asker = next(numbers), start + 900 * turn, int(_MEMBER) + 2 * turn
            events += [
                _event(asked, moment, asker, trigger),
                _event(next(numbers), moment + 5, asker + 1, f"[CQ:reply,id={asked}]{reply}"),
            ]
        stored = self._calls(lambda post: post("events", events))["stored"]
        _expect(stored == len(events), f"{stored} of {len(events)} messages were stored")
        return f"{stored} OneBot events were stored."

    def learn(self) -> str:
        chats = chosen_groups(self._workspace, _GROUP)
        run_sweep(self._workspace, chats)
        (row,) = status_rows(self._workspace, chats)
        settled = row["examples"] - row["provisional"]
        _expect(settled > 0, f"the sweep gave no example: {row['state']} {row['cause']}".strip())
        return f"A Dagster run paired and labelled them, and built a profile of {row['examples']} examples."

    def remember(self) -> str:
        async def write_and_recall(post: Post) -> Any:
            await post("memories", _TURN | {"text": _FACT})
            return await post("recall", _TURN | {"text": _MESSAGE})

        recalled = [each["text"] for each in self._calls(write_and_recall)["items"]]
        _expect(_FACT in recalled, "the memory was not recalled")
        return "A memory was stored and recalled."

    def answer(self) -> str:
        async def turn(post: Post) -> Any:
            context = await post("context", _TURN | {"text": _MESSAGE})
            await post("deliveries", {"turn_id": context["turn_id"], "message_id": "100", "text": _REPLY})
            return context

        prompt = self._calls(turn)["prompt"]
        _expect(_REPLY in prompt and _FACT in prompt, "the prompt lacks the example or the memory")
        return "A turn's prompt held the example and the memory, and its reply was recorded."

    def settle(self) -> str:
        later = replace(self._workspace, clock=lambda: time.time() + HOUR)
        _expect(settle_exposures(later) == 1, "the reply's outcome was not settled")
        update_verdicts(later)
        return "The reply's outcome was settled and judged."

    def forget(self) -> str:
        async def erase_and_ask(post: Post) -> Any:
            await post("forget", {"user_id": _MEMBER})
            return await post("context", _TURN | {"text": _MESSAGE})

        prompt = self._calls(erase_and_ask)["prompt"]
        _expect(_MESSAGE not in prompt and _FACT not in prompt, "the member's words are still in the prompt")
        return "The member was erased, and their words left the prompt."

    def _calls(self, requests: Callable[[Post], Awaitable[Any]]) -> Any:
        """Start a runtime, make the requests and stop it."""

        async def run() -> Any:
            runtime = Runtime(self._workspace)
            http = httpx.AsyncClient(
                transport=httpx.ASGITransport(create_app(runtime, _TOKEN)),
                base_url="http://127.0.0.1/v1",
                headers={"Authorization": f"Bearer {_TOKEN}"},
                trust_env=False,
            )

            async def post(route: str, body: object) -> Any:
                response = await http.post(route, json=body)
                _expect(response.is_success, f"/v1/{route} answered {response.text}")
                return response.json()

            async with runtime.running(), http:
                return await requests(post)

        try:
            return asyncio.run(run())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None


def run_trial() -> list[Finding]:
    findings, stage_name = [], "scratch"
    try:
        with _scratch() as workspace:
            for stage in _Trial(workspace).stages():
                stage_name = stage.__name__
                findings.append(Finding(stage_name, "ok", f"Trial: {stage()}"))
    except Exception as error:  # noqa: BLE001  # whatever stops a stage is the finding
        findings.append(Finding(stage_name, "failure", f"The trial stopped: {describe(error)}", _ADVICE))
    return findings


@contextmanager
def _scratch() -> Iterator[Workspace]:
    """Dagster's resources read the environment, which may name the real database and endpoint."""
    before = dict(os.environ)
    try:
        for name in before:
            if name.upper().startswith(("INSIGHT_", "DAGSTER_")):
                del os.environ[name]
        # Not a control day, nor a reply straight from the profile: either would leave the prompt empty.
        settings = Settings.model_validate(
            {"experiment": {"control_share": 0}, "guidance": {"direct_share": 0}}
        )
        with (
            TemporaryDirectory(prefix="insight-", ignore_cleanup_errors=True) as folder,
            Workspace.open(Home(Path(folder)), settings) as workspace,
        ):
            os.environ["INSIGHT_HOME"] = folder
            yield workspace
    finally:
        os.environ.pop("INSIGHT_HOME", None)
        os.environ.update(before)


def _event(number: int, moment: int, user: int, text: str) -> dict[str, object]:
    place = {"post_type": "message", "message_type": "group", "self_id": _BOT, "group_id": _GROUP}
    return place | {"message_id": number, "time": moment, "user_id": user, "message": text}


def _expect(holds: bool, complaint: str) -> None:
    if not holds:
        raise InsightError(complaint)
