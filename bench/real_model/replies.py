"""A log is played into a group that has learned from its past, and every few messages one calls the bot."""

import re
import time
from collections.abc import Iterator
from itertools import islice
from statistics import median

from bench.measure import report
from bench.real_model.rig import LOGS, Rig, Row, next_outcome, outcomes, say
from bench.runtime_rig import TOKEN, serving
from tests.support.scripted_onebot import BOT, ScriptedOneBot

COUNT = 64
_LEARNED_FROM = 2000
_LINES_BETWEEN = 2
_CALL = re.compile(r"(?!.*(?:http|member\d))(?=.*[一-鿿]{4}).{6,80}")
# Wider than the product's own gate, and written apart from it.
_SCAFFOLDING = re.compile(
    r"""(?:^|\n)\W*(?:群友\d+|member\d+|小鉴|你|我|user|assistant)["”」\]]?\s*(?:[（(].*?[)）])?\s*[:：]"""
    r"""|["“](?:群友|member)\d+|对你说|[（(](?:@|回复)|【|</?think|<\||→|[{\[]\s*"|(?:^|\n)\s*["“].*["”]\s*(?:$|\n)""",
    re.IGNORECASE,
)


def run(rig: Rig, count: int) -> Iterator[Row]:
    logs = [rig.log(name) for name in LOGS]
    for past, _ in logs:
        shift = int(time.time()) - 86_400 - past[-1]["time"]
        rig.import_rows(row | {"time": row["time"] + shift} for row in past[-_LEARNED_FROM:])
    rig.insight("sweep")
    settings = rig.settings(
        mode="reply", turn__max_exchanges=count, turn__max_age_seconds=1800, turn__context_messages=6
    )
    with serving(rig.home, settings) as server, ScriptedOneBot(server.port, TOKEN) as qq:
        for index, (_, future) in enumerate(logs):
            rows = iter(future)
            for _ in range(index, count, len(logs)):
                for row in islice(rows, _LINES_BETWEEN):
                    say(qq, row)
                while not _CALL.fullmatch((row := next(rows))["plain_text"]):
                    say(qq, row)
                before, asked, sent = outcomes(server), len(rig.tap.exchanges), len(qq.sent)
                say(qq, row, at=BOT)
                [outcome] = next_outcome(server, before)
                yield {
                    "call": row["plain_text"],
                    "outcome": outcome,
                    "exchanges": rig.tap.exchanges[asked:],
                    "sent": [each.text for each in qq.sent[sent:]],
                }


def summarize(turns: list[Row]) -> None:
    written = sum(any(_SCAFFOLDING.search(each["answer"]) for each in turn["exchanges"]) for turn in turns)
    sent = sum(any(map(_SCAFFOLDING.search, turn["sent"])) for turn in turns)
    report(f"{len(turns)} replies: with scaffolding; sent with it", f"{written}; {sent}")
    report(f"{len(turns)} calls to the bot that end in a reply", sum(bool(turn["sent"]) for turn in turns))
    usage = [each["usage"] for turn in turns for each in turn["exchanges"] if each["usage"]]
    tokens = (median(each[side] for each in usage) for side in ("prompt_tokens", "completion_tokens"))
    report("requests; median tokens in and out", "{}; {:.0f} and {:.0f}".format(len(usage), *tokens))
