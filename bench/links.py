"""Measure the reply-link model, with all quotes hidden: `python -m bench.links --data DIR`."""

import argparse
import runpy
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import sqrt
from pathlib import Path
from typing import Any

import numpy as np

from insight_core.base.messages.model import Message
from insight_core.threads import Link, LinkModel, LiveLinker, assign_topics, link_messages, tune
from insight_core.threads.shortlist import Shortlister
from training.links.corpora import Chat, read_annotated, read_gitter, read_rows, without_leading_mentions
from training.links.variants import hide_names, slow_down

Row = dict[str, Any]
Scorer = Callable[[list[Row], list[Row]], dict[str, float]]

PAIRS_PER_GROUP = {"irc-dev": 24, "weibo-dev": 40}
LONGEST_REPLY = 80
SMALL_GROUP = 170
SLOW_PAUSE_SECONDS = 45


@dataclass(frozen=True, slots=True)
class Judged:
    confidence: float
    right: bool


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.links", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the corpora")
    parser.add_argument("--weights", type=Path, help="default: the shipped weights")
    arguments = parser.parse_args()
    data: Path = arguments.data
    model = LinkModel.load(arguments.weights) if arguments.weights else LinkModel.shipped()
    score_links: Scorer = runpy.run_path(str(data.resolve().parent / "tools" / "score.py"))["links"]
    print(f"weights {model.version}, {len(model.to_bytes()) // 1024} KB")

    for name, quota in PAIRS_PER_GROUP.items():
        chats = read_annotated(data, name)
        links = [link_messages(model, chat.messages) for chat in chats]
        gold = list(read_rows(data / f"{name}.links.jsonl.gz"))
        print(f"{name}: {score_links(gold, predictions(chats, links))}")
        best = [right for pair in zip(chats, links, strict=True) for right in surest_pairs(*pair, quota)]
        print(f"  true replies among the {quota} surest two-person pairs of a group: {share(best)}")
        print(f"  calibration error: {calibration_error(chats, links):.1%}")
        report_cost(model, [message for chat in chats for message in chat.messages])

    rooms = [without_leading_mentions(room) for room in read_gitter(data) if room.held_out]
    report_addressees(model, rooms)
    report_tuning(model, "the slow ones of those rooms", list(filter(is_slow, rooms)), quoted_share=1.0)
    rng = np.random.default_rng(0)
    slowed = [slow_down(hide_names(chat, 1.0, rng), rng) for chat in read_annotated(data, "irc-dev")]
    report_tuning(model, "irc-dev, slowed and without names", slowed, quoted_share=0.6)


def predictions(chats: list[Chat], links: list[list[Link]]) -> list[Row]:
    return [
        {
            "group_id": chat.group_id,
            "message_id": message.message_id,
            "parent_id": None if link.parent_seq is None else chat.messages[link.parent_seq].message_id,
            "topic_id": topic,
        }
        for chat, found in zip(chats, links, strict=True)
        for message, link, topic in zip(
            chat.messages, found, assign_topics(chat.messages, found), strict=True
        )
    ]


def judge(chat: Chat, seq: int, link: Link) -> Judged:
    return Judged(link.confidence, (seq if link.parent_seq is None else link.parent_seq) in chat.parents[seq])


def surest_pairs(chat: Chat, links: list[Link], quota: int) -> list[bool]:
    """Whether each of the surest short replies to somebody else is right, where that is known."""
    pairs = [
        (link.confidence, message.seq)
        for message, link in zip(chat.messages, links, strict=True)
        if link.parent_seq is not None
        and chat.messages[link.parent_seq].user_id != message.user_id
        and len(message.text) <= LONGEST_REPLY
    ]
    surest = [seq for _, seq in sorted(pairs, reverse=True)[:quota]]
    return [judge(chat, seq, links[seq]).right for seq in surest if seq in chat.parents]


def calibration_error(chats: list[Chat], links: list[list[Link]]) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal size."""
    judged = [
        judge(chat, seq, found[seq]) for chat, found in zip(chats, links, strict=True) for seq in chat.parents
    ]
    gaps = [one.confidence - one.right for one in sorted(judged, key=lambda one: one.confidence)]
    return float(np.mean([abs(tenth.mean()) for tenth in np.array_split(np.array(gaps), 10)]))


def report_cost(model: LinkModel, messages: list[Message]) -> None:
    def in_small_groups() -> None:
        for start in range(0, len(messages), SMALL_GROUP):
            link_messages(model, messages[start : start + SMALL_GROUP])

    def live() -> None:
        linker = LiveLinker(model)
        for message in messages:
            linker.add(message)

    def microseconds(work: Callable[[], object]) -> str:
        costs = []
        for _ in range(3):
            started = time.process_time()
            work()
            costs.append(time.process_time() - started)
        return f"{np.median(costs) / len(messages) * 1e6:.0f} µs"

    print(
        f"  CPU per message: {microseconds(lambda: link_messages(model, messages))} in bulk,"
        f" {microseconds(in_small_groups)} in groups of {SMALL_GROUP}, {microseconds(live)} live"
    )


def report_addressees(model: LinkModel, rooms: list[Chat]) -> None:
    by_link, by_best_other, by_rule = [], [], []
    for room in rooms:
        links = link_messages(model, room.messages)
        others = best_other_parents(model, room.messages)
        senders = [message.user_id for message in room.messages]
        for seq, parents in room.parents.items():
            by_link.append(links[seq].parent_seq in parents)
            by_best_other.append(others[seq] in parents)
            last_other = next(earlier for earlier in reversed(range(seq)) if senders[earlier] != senders[seq])
            by_rule.append(last_other in parents)
    print(f"gitter, {len(rooms)} rooms left out of training, the addressee of a hidden leading mention:")
    print(f"  last other speaker: {share(by_rule)}")
    print(f"  the link, wrong if it opens a topic or goes to oneself: {share(by_link)}")
    print(f"  the likeliest parent by somebody else: {share(by_best_other)}")


def best_other_parents(model: LinkModel, messages: list[Message]) -> list[int]:
    parents = []
    for shortlist in Shortlister(model.rarity, model.screen).extend(messages):
        chances = model.probabilities(shortlist.choices) * ~shortlist.mine
        chances[:, 0] = 0
        parents += shortlist.seqs[np.arange(len(chances)), chances.argmax(axis=1)].tolist()
    return parents


def report_tuning(model: LinkModel, title: str, chats: list[Chat], quoted_share: float) -> None:
    """A simulation, in which some of the labelled replies to other people become quotes."""
    rng = np.random.default_rng(0)
    quoting = [with_quotes(chat, quoted_share, rng) for chat in chats]
    started = time.process_time()
    tuning = tune(model, quoting)
    seconds = time.process_time() - started

    def openers(weights: LinkModel) -> str:
        links = [link for chat in chats for link in link_messages(weights, chat.messages)]
        return f"{np.mean([link.parent_seq is None for link in links]):.1%}"

    print(f"tuning on {title}: {tuning.reason}, {seconds:.1f} s")
    print(
        f"  {tuning.training_quotes} + {tuning.held_out_quotes} quotes:"
        f" previous message {tuning.previous_message_accuracy:.1%},"
        f" shipped {tuning.shipped_accuracy:.1%}, tuned {tuning.tuned_accuracy:.1%}"
    )
    print(f"  messages that open a topic: {openers(model)} before, {openers(tuning.model)} after")


def with_quotes(chat: Chat, quoted_share: float, rng: np.random.Generator) -> list[Message]:
    def quote(message: Message) -> Message:
        parents = chat.parents.get(message.seq, [])
        others = [seq for seq in parents if chat.messages[seq].user_id != message.user_id]
        if others and rng.random() < quoted_share:
            return replace(message, quoted_seq=max(others))
        return message

    return [quote(message) for message in chat.messages]


def is_slow(chat: Chat) -> bool:
    pauses = np.diff([message.time for message in chat.messages])
    return len(pauses) > 0 and bool(np.median(pauses) > SLOW_PAUSE_SECONDS)


def share(outcomes: Iterable[bool]) -> str:
    """With Wilson's 95% interval."""
    flags = list(outcomes)
    count, hits, z = len(flags), sum(flags), 1.96
    centre = (hits + z * z / 2) / (count + z * z)
    margin = z * sqrt(hits * (count - hits) / count + z * z / 4) / (count + z * z)
    return f"{hits / count:.1%} of {count} ({centre - margin:.1%} to {centre + margin:.1%})"


if __name__ == "__main__":
    main()
