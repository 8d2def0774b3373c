"""Calls spent, and planted topics reached, in one replay: python -m bench.attention --data DIR [--seeds N]"""

import argparse
import gzip
import json
import random
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from bench.measure import environment, report, scratch_home
from tests.support.scripted_llm import ScriptedLlm, completion

Row = dict[str, Any]

EVERY = 200
UNBINDING_CAPS = {f"INSIGHT_BUDGET__{purpose}": "100000" for purpose in ("DECISION", "LEXICON", "CHAT")}
# Words that really occur in each corpus, and model-written lines that the planted topics are made of.
CORPORA = {
    "gitter": (
        ["react", "css", "python", "portfolio"],
        "anyone using {} lately?|yes, I started on {} last week|how is it going?|"
        "honestly {} took a while to click|same here, the docs helped|which part of {} was hardest?|"
        "the setup mostly|I rebuilt my {} thing twice|ha, been there|"
        "is {} worth it for a beginner?|I think so|{} gets easier after a month|"
        "good to know|I might give {} another go|do it, it is fun|"
        "ok you convinced me|share your {} stuff when done|will do",
    ),
    "weibo": (
        ["拍照", "续航", "屏幕", "充电"],
        "你们觉得{}重要吗|太重要了，我买东西先看{}|我倒是无所谓|{}差一点真的难受|确实，用过好的就回不去了|最近哪家{}做得好|"
        "得看价位吧|我这台{}就一般|是不是用久了|{}这东西得自己试|去店里摸一下|我上次就是冲着{}去的|后悔了吗|"
        "没有，{}是真满意|那我也去看看|记得回来说说|主要还是看{}|同意",
    ),
    # Harder: the rooms' commonest words, in only one line of four.
    "weibo-sparse": (
        ["手机", "电池", "相机", "价格"],
        "刚看到一个讲{}的视频|哪个啊|发来看看|等下我找找|我最近也在研究{}|水太深了|可不是嘛|我朋友上个月刚踩坑|"
        "怎么说|被{}坑了好几百|这么惨|所以还是得多做功课|{}这块有懂的吗|我略懂一点|那你给讲讲|晚点写个总结|好耶|坐等",
    ),
}


def rooms(file: Path, largest: int | None) -> list[list[Row]]:
    by_group = defaultdict(list)
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            by_group[row["group_id"]].append(row)
    return sorted(by_group.values(), key=len, reverse=True)[:largest]


def plant(room: list[Row], corpus: str, rng: random.Random) -> tuple[list[Row], list[set[str]]]:
    """14 to 18 lines by four people, seconds apart, 30% of them quotes, with the room's talk between."""
    interests, script = CORPORA[corpus]
    rows, topics, delay, waiting = [], [], 0, []
    for index, row in enumerate(room):
        if index % EVERY == EVERY // 2 and index + 40 < len(room):
            word, size = rng.choice(interests), rng.randint(14, 18)
            waiting = [
                (f"planted{index}-{n}", line.format(word)) for n, line in enumerate(script.split("|")[:size])
            ]
            topics.append({message_id for message_id, _ in waiting})
            people, earlier = rng.sample(range(900, 960), 4), []
        if waiting and rows:
            delay = rows[-1]["time"] + rng.randint(2, 15) - row["time"]  # a lively stretch has no long pause
        rows.append(row | {"time": row["time"] + delay})
        for _ in range(min(len(waiting), rng.randint(1, 4))):
            (message_id, text), person, delay = (
                waiting.pop(0),
                people[len(earlier) % 4],
                delay + rng.randint(3, 20),
            )
            quote = rng.choice(earlier[-2:]) if earlier and rng.random() < 0.3 else None
            who = {"user_id": f"88{person}", "sender_name": f"guest{person}", "reply_to_message_id": quote}
            rows.append(
                row | who | {"message_id": message_id, "plain_text": text, "time": row["time"] + delay}
            )
            earlier.append(message_id)
    return rows, topics


def replay(rows: list[Row], interests: list[str], *, with_model: bool) -> tuple[list[Row], int, float]:
    """The rows that it prints, the requests that the model received, and the seconds taken."""
    declining = json.dumps({"speak": False, "summary": "they are talking", "terms": []})
    with scratch_home() as home, ScriptedLlm(lambda request: completion(declining)) as llm:
        (log := home.root / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        settings = {"INSIGHT_PERSONA__INTERESTS": json.dumps(interests)} | UNBINDING_CAPS
        command = [sys.executable, "-m", "insight_cli", "replay", str(log), "--json", *["--llm"] * with_model]
        started = time.perf_counter()
        printed = subprocess.check_output(command, env=environment(home, settings | llm.environment))
        return (
            [json.loads(line) for line in printed.splitlines()],
            len(llm.requests),
            time.perf_counter() - started,
        )


def measure(corpus: str, chosen: list[list[Row]], seeds: range, *, with_model: bool) -> None:
    """Each seed plants its own copy of every room."""
    rows, topics = [], []
    for seed in seeds:
        rng = random.Random(seed)
        for room in chosen:
            group_id = f"{room[0]['group_id']}{seed}"
            planted, found = plant(room, corpus, rng)
            rows += [row | {"group_id": group_id} for row in planted]
            topics += [(group_id, ids) for ids in found]
    (*decisions, totals), received, seconds = replay(rows, CORPORA[corpus][0], with_model=with_model)
    asked = defaultdict(list)
    for each in decisions:
        if each["outcome"] == "declined":
            asked[each["group_id"]].append(set(each["message_ids"]))
    # Reached: one prompt held at least six of its lines.
    reached = sum(any(len(ids & shown) >= 6 for shown in asked[group]) for group, ids in topics)
    calls = received if with_model else totals["llm_calls"]
    report(
        f"{corpus}: calls a 1,000 messages",
        f"{1000 * calls / len(rows):.1f} of {len(rows):,} ({totals['calls']})",
    )
    report(f"{corpus}: planted topics reached", f"{reached} of {len(topics)} ({reached / len(topics):.0%})")
    report(f"{corpus}: outcomes", dict(Counter(each["outcome"] for each in decisions)))
    report(f"{corpus}: messages a second, start-up and import included", f"{len(rows) / seconds:,.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument(
        "--seeds", type=int, default=10, help="Plantings of Weibo; Gitter is large enough for one."
    )
    parser.add_argument("--only", choices=CORPORA)
    parser.add_argument("--no-model", action="store_true", help="Only count the calls.")
    arguments = parser.parse_args()
    weibo = [("weibo-train", None), ("weibo-dev", None)]
    sources = {"gitter": [("gitter", 5)], "weibo": weibo, "weibo-sparse": weibo}
    for corpus in [arguments.only] if arguments.only else CORPORA:
        chosen = [
            room
            for name, largest in sources[corpus]
            for room in rooms(arguments.data / f"{name}.messages.jsonl.gz", largest)
        ]
        measure(
            corpus,
            chosen,
            range(1 if corpus == "gitter" else arguments.seeds),
            with_model=not arguments.no_model,
        )
