"""Stretches of the logs that touch the bot's interests, each in an `active` group of its own."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from itertools import batched, chain

from bench.measure import report
from bench.real_model.rig import LOGS, Rig, Row, next_outcome, outcomes, say
from bench.runtime_rig import TOKEN, serving
from insight_core.attention.watch import Silence
from tests.support.scripted_onebot import ScriptedOneBot

COUNT = 40
_INTERESTS = ["动画", "漫画", "游戏", "剧情", "角色", "網站", "資料", "程式"]
_STRETCH = 6
_LONGEST_STRETCH = 160  # characters
_SECONDS_TO_ASK = 5
_NOT_ASKED = Counter(dict.fromkeys(set(Silence) - {Silence.DECLINED}, 10**9))
_ONE_DECISION_SOON = {
    "attention__summary_after": 2,
    "attention__look_again_after": 3,
    "attention__calls_per_1000": 0,
    "attention__max_borrowed_calls": 0,
}


def run(rig: Rig, count: int) -> Iterator[Row]:
    stretches = chain.from_iterable(zip(*(_stretches(rig.log(name)[1]) for name in LOGS), strict=False))
    settings = rig.settings(mode="active", persona__interests=json.dumps(_INTERESTS), **_ONE_DECISION_SOON)
    with serving(rig.home, settings) as server, ScriptedOneBot(server.port, TOKEN) as qq:
        for group, (*earlier, last) in enumerate(stretches, 600_000):
            before, asked, sent = outcomes(server), rig.tap.begun, len(qq.sent)
            if asked >= count:
                return
            for row in earlier:
                say(qq, row, ago=180, group=group)  # too old to answer, so the stretch is judged whole
            say(qq, last, group=group)
            deadline = time.monotonic() + _SECONDS_TO_ASK
            while rig.tap.begun == asked and time.monotonic() < deadline:
                time.sleep(0.2)
            if rig.tap.begun > asked:
                outcome, *_ = next_outcome(server, before + _NOT_ASKED)
                said = [each.text for each in qq.sent[sent:]]
                yield {"outcome": outcome, "exchanges": rig.tap.exchanges[asked:], "sent": said}


def _stretches(rows: list[Row]) -> Iterator[tuple[Row, ...]]:
    for stretch in batched(rows, _STRETCH):
        texts = [row["plain_text"] for row in stretch]
        is_short = sum(map(len, texts)) <= _LONGEST_STRETCH
        if is_short and any(word in text for word in _INTERESTS for text in texts):
            yield stretch


def summarize(turns: list[Row]) -> None:
    ended = Counter(turn["outcome"] for turn in turns)
    usable, no = len(turns) - ended["model_failed"], ended[Silence.DECLINED]
    report(f"{len(turns)} decisions: usable answers", f"{usable}: {usable - no} yes, {no} no")
