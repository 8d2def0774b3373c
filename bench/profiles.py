"""Adding examples to one group, and looking up guidance, in process: python -m bench.profiles [--scale N]"""

import argparse
import random
import time
from statistics import median

from bench.measure import percentile, report, scratch_home
from insight_core.base.materialized import read_document
from insight_core.base.messages.matching import Source
from insight_core.base.messages.model import RawMessage
from insight_core.base.settings import Settings
from insight_core.db.chats import Chat, get_group
from insight_core.db.pairs import add_pairs, save_labels
from insight_core.db.recording import record
from insight_core.models.labels import Action, Form, Intensity, Label, Labeller, Manner, Relation
from insight_core.models.pairs import Candidate, PairKind
from insight_core.pipeline.rebuild import rebuild
from insight_core.style.documents import PROFILES_FILE, Profiles
from insight_core.style.guidance import StyleGuide
from insight_core.workspace import Workspace
from tests.support.chatter import sample_rows

STYLE = ("labeled_examples", "style_profiles")
TEXTS = [row["plain_text"] for row in sample_rows() if row["plain_text"]]
rng = random.Random(0)


def new_group(workspace: Workspace, group_id: str, room_for: int) -> Chat:
    seen = [
        RawMessage("10001", group_id, str(n), 1_790_000_000 + n, "1", "", "text") for n in range(room_for + 1)
    ]
    record(workspace.store, workspace.settings, seen, Source())
    with workspace.store.read() as connection:
        return get_group(connection, group_id)


def add_examples(workspace: Workspace, chat: Chat, numbers: range) -> None:
    pairs = [_candidate(chat, number + 2) for number in numbers]
    labels = {pair.reply_seq: Label(True, True, _manner()) for pair in pairs}
    with workspace.store.write() as connection:
        add_pairs(connection, chat.id, pairs, time.time())
        save_labels(connection, chat.id, labels, Labeller(Labeller.LLM, "bench", ""))


def _candidate(chat: Chat, seq: int) -> Candidate:
    people = rng.sample([str(20_000 + number) for number in range(30)], 2)
    ids, texts = (str(seq - 1), str(seq)), rng.sample(TEXTS, 2)
    return Candidate(seq, seq - 1, chat.newest_time, *ids, *people, *texts, PairKind.CONVERSATION, True, 1, 1)


def _manner() -> Manner:
    return Manner(*(rng.choice(list(words)[:3]) for words in (Action, Relation, Form, Intensity)))


def add_and_rebuild(groups: int) -> float:
    """The median over ten groups, each of 100 examples, in milliseconds."""
    with scratch_home() as home, Workspace.open(home, Settings()) as workspace:
        chats = [new_group(workspace, str(number), 124) for number in range(groups)]
        for chat in chats:
            add_examples(workspace, chat, range(100))
        timings = []
        for chat in rng.sample(chats, 10):
            rebuild(workspace, chat, STYLE)
            started = time.perf_counter()
            add_examples(workspace, chat, range(100, 124))
            rebuild(workspace, chat, STYLE)
            timings.append(1000 * (time.perf_counter() - started))
    return median(timings)


def look_up(pairs: int) -> str:
    settings = Settings(profile={"max_direct_pairs": pairs})
    with scratch_home() as home, Workspace.open(home, settings) as workspace:
        chat = new_group(workspace, "1", 2 * pairs)
        add_examples(workspace, chat, range(2 * pairs))
        rebuild(workspace, chat, STYLE)
        (profile,) = read_document(workspace.folder(chat) / PROFILES_FILE, Profiles).profiles
    guide, timings, matched = StyleGuide(profile), [], 0
    for text in TEXTS * 3:
        recent = rng.sample(TEXTS, 6)
        started = time.perf_counter()
        (found := guide.look_up(text, settings, workspace.safety("1"), recent)).render()
        timings.append(1000 * (time.perf_counter() - started))
        matched += bool(found.close)
    return (
        f"median {median(timings):.3f} ms, p99 {percentile(timings, 0.99):.3f} ms; "
        f"{matched / len(timings):.0%} with a close pair"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1)
    scale = parser.parse_args().scale
    small, large = add_and_rebuild(10), add_and_rebuild(1000 * scale)
    report("Add 24 examples and rebuild, 1,000 stored", f"{small:.1f} ms")
    report(
        f"Add 24 examples and rebuild, {100_000 * scale:,} stored", f"{large:.1f} ms, {large / small:.2f}×"
    )
    report(f"Guidance lookup and rendering among {2000 * scale:,} pairs", look_up(2000 * scale))
