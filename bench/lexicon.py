"""Terms planted in the Weibo groups, and what a count costs: python -m bench.lexicon --data DIR

The groups are real comment threads, interleaved synthetically; no real Chinese group log was at hand.
"""

import argparse
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from bench.measure import report
from insight_core.base.materialized import read_document
from insight_core.base.messages.matching import Source
from insight_core.base.messages.model import RawMessage
from insight_core.base.settings import Settings
from insight_core.db.chats import get_group
from insight_core.db.recording import record
from insight_core.lexicon.documents import LEXICON_FILE, LexiconDocument, Term
from insight_core.pipeline.rebuild import rebuild
from insight_core.workspace import Workspace, scratch_workspace
from training.labeller.corpora import read_rows

# Model-written, like the frames.
_SLANG = (
    "绝绝子,显眼包,哈基米,尊嘟假嘟,电子榨菜,疯狂星期四,蚌埠住了,班味,幻兽帕鲁,遥遥领先,泰裤辣,破防,yyds,xswl"
    ",芭比q,i人,赛博功德,我真的会谢,那咋了,偷感,多巴胺穿搭,鼠鼠,松弛感,硬控,黑神话,搭子,skibidi,touch grass"
)
_EVERYDAY = (
    "今天,我们,觉得,什么,可以,真的,现在,手机,不错,喜欢,吃饭,睡觉,天气,朋友,上班,周末,哈哈,谢谢,晚安,下雨"
    ",屏幕,系统,电池,问题,感觉,还是,就是,但是,价格,拍照,good,thanks"
)
SLANG, EVERYDAY = _SLANG.split(","), _EVERYDAY.split(",")
FRAMES = (
    "{}",
    "这也太{}了吧",
    "{}！",
    "又是{}",
    "你们说的{}是啥",
    "笑了，{}",
    "{}真的有点东西",
    "我宣布{}赢了",
    "今天也{}",
)
PLANTS = 4  # of each kind, in each group
SPREAD = 60  # messages


def read_groups(directory: Path, *names: str) -> list[list[RawMessage]]:
    groups = defaultdict(list)
    for row in (row for name in names for row in read_rows(directory, f"{name}.messages")):
        fields = ("bot_id", "group_id", "message_id", "time", "user_id", "sender_name", "plain_text")
        groups[row["group_id"]].append(RawMessage(*(row[field] for field in fields)))
    return sorted(groups.values(), key=len, reverse=True)


def plant(group: Sequence[RawMessage], terms: Iterable[str], rng: random.Random) -> list[RawMessage]:
    """Each term gets 5 to 10 uses by 3 to 6 people: in a frame, or inside a real message."""
    people = list({each.user_id: each for each in group}.values())
    planted = list(group)
    for term in terms:
        start, speakers = rng.randrange(len(group) - SPREAD), rng.sample(people, rng.randint(3, 6))
        for use, host in enumerate(rng.sample(group[start : start + SPREAD], rng.randint(5, 10))):
            cut, word = rng.randrange(len(host.text) + 1), f" {term} " if term.isascii() else term
            text = rng.choice([rng.choice(FRAMES).format(word), host.text[:cut] + word + host.text[cut:]])
            speaker = speakers[use % len(speakers)]
            planted.append(replace(speaker, message_id=str(len(planted)), time=host.time, text=text))
    return sorted(planted, key=lambda each: each.time)


def learn(workspace: Workspace, group: Sequence[RawMessage], costs: list[float]) -> list[Term]:
    record(workspace.store, workspace.settings, group, Source())
    with workspace.store.read() as connection:
        chat = get_group(connection, group[0].group_id)
    started = time.process_time()
    rebuild(workspace, chat, ["group_lexicon"])
    costs.append((time.process_time() - started) * 1000)
    return read_document(workspace.folder(chat) / LEXICON_FILE, LexiconDocument).terms


def measure_plants(groups: Sequence[Sequence[RawMessage]], rounds: int, seed: int) -> None:
    rng = random.Random(seed)
    missed: list[str] = []
    let_in: list[str] = []
    trending = 0
    for _ in range(rounds):
        with scratch_workspace(Settings()) as workspace:
            for group in groups:
                slang = rng.sample(SLANG, PLANTS)
                planted = plant(group, slang + rng.sample(EVERYDAY, PLANTS), rng)
                found = {each.term: each for each in learn(workspace, planted, [])}
                missed += [term for term in slang if term not in found]
                trending += sum(bool(found[term].trending_until) for term in slang if term in found)
                let_in += [word for word in EVERYDAY if word in found]
    total = rounds * len(groups) * PLANTS
    report("Planted terms found, to the letter", f"{total - len(missed)} of {total}; missed: {missed}")
    report("... and trending", trending)
    report(f"Everyday words let in ({total} were planted too)", f"{len(let_in)} {let_in}")


def measure_groups(name: str, groups: Iterable[Sequence[RawMessage]], *, show: bool) -> None:
    costs: list[float] = []
    with scratch_workspace(Settings()) as workspace:
        for group in groups:
            terms = learn(workspace, group, costs)
            if show:
                print(
                    group[0].group_id,
                    *(each.term + "*" * bool(each.trending_until) for each in terms),
                    sep=" | ",
                )
    report(f"A rebuild, {name}", f"median {statistics.median(costs):.1f} ms of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds the data sets")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print the lexicons; a star marks a trend")
    given = parser.parse_args()
    weibo, gitter = read_groups(given.data, "weibo-train", "weibo-dev"), read_groups(given.data, "gitter")
    measure_plants(weibo, given.rounds, given.seed)
    measure_groups("Weibo, 170 messages", [group[:170] for group in weibo], show=False)
    measure_groups("Gitter, 170 messages", [group[:170] for group in gitter[:40]], show=False)
    measure_groups("Weibo, whole groups", weibo, show=given.show)
    measure_groups("Gitter, the largest rooms", [group[-4000:] for group in gitter[:14]], show=given.show)
