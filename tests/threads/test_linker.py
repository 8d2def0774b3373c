import random
import tracemalloc
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insight_core.base.messages.model import Message, Speaker
from insight_core.base.text import fold
from insight_core.threads import CONTEXT, Link, LinkModel, LiveLinker, assign_topics, link_messages

quick = settings(max_examples=6, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**32)

NAMES = ["alice", "bob_k", "carol", "dave|away", "小明", "阿花", "", "Erin Lee"]
WORDS = [
    "how",
    "wifi",
    "driver",
    "thanks",
    "yes",
    "?",
    "续航",
    "怎么样",
    "哈哈",
    "[图片]",
    "@小明",
    "alice:",
    "bob",
]


def say(seq: int, name: str, text: str, **changes: object) -> Message:
    message = Message(seq, str(seq), 1_700_000_000 + 20 * seq, f"id-{name}", name, text)
    return replace(message, **changes)  # type: ignore[arg-type]


def random_chat(seed: int, length: int) -> list[Message]:
    """With gaps in the seqs, rare speakers, bots, system lines, mentions and quotes."""
    rng = random.Random(seed)
    chat: list[Message] = []
    time = 1_700_000_000
    for position in range(length):
        time += rng.choice([0, 3, 40, 9000])
        (name,) = rng.choices(NAMES, weights=[1, 1, 20, 20, 1, 20, 2, 20])
        message = say(
            3 * position,
            name,
            " ".join(rng.choices(WORDS, k=rng.randrange(5))),
            time=time,
            mentions=(f"id-{rng.choice(NAMES)}",) if rng.random() < 0.1 else (),
            quoted_seq=rng.choice(chat).seq if chat and rng.random() < 0.1 else None,
            speaker=rng.choices(list(Speaker), weights=[12, 1, 1, 1])[0],
        )
        chat.append(message)
    return chat


def assert_same(links: list[Link], expected: list[Link]) -> None:
    assert [link.parent_seq for link in links] == [link.parent_seq for link in expected]
    assert [link.confidence for link in links] == pytest.approx(
        [link.confidence for link in expected], abs=1e-5
    )


@quick
@given(seeds, st.integers(0, 130))
def test_a_link_ignores_later_messages(model: LinkModel, seed: int, cut: int) -> None:
    chat = random_chat(seed, 130)
    assert_same(link_messages(model, chat[:cut]), link_messages(model, chat)[:cut])


@quick
@given(seeds, st.integers(0, CONTEXT + 100))
def test_context_is_all_the_history_that_matters(model: LinkModel, seed: int, start: int) -> None:
    chat = random_chat(seed, start + 40)
    expected = link_messages(model, chat)[start:]
    dropped = max(start - CONTEXT, 0)
    assert_same(link_messages(model, chat, start), expected)
    assert_same(link_messages(model, chat[dropped:], start - dropped), expected)


@quick
@given(seeds, st.integers(0, 120))
def test_live_links_equal_bulk_links(model: LinkModel, seed: int, start: int) -> None:
    chat = random_chat(seed, start + 70)
    linker = LiveLinker(model, history=chat[:start])
    assert_same([linker.add(message) for message in chat[start:]], link_messages(model, chat)[start:])


@quick
@given(seeds)
def test_a_parent_is_a_quote_or_earlier_speech(model: LinkModel, seed: int) -> None:
    chat = random_chat(seed, 120)
    speech = {message.seq for message in chat if message.speaker is not Speaker.NOBODY}
    for message, link in zip(chat, link_messages(model, chat), strict=True):
        assert 0 < link.confidence <= 1
        if message.quoted_seq is not None:
            assert link == Link(message.quoted_seq, 1.0)
        elif link.parent_seq is not None:
            assert link.parent_seq in speech
            assert link.parent_seq < message.seq


@settings(quick, max_examples=25)
@given(st.lists(st.tuples(st.text(), st.text(max_size=5), st.integers(0, 2**40)), max_size=6))
def test_any_text_name_and_clock_can_be_linked(model: LinkModel, lines: list[tuple[str, str, int]]) -> None:
    chat = [say(seq, name, text, time=time) for seq, (text, name, time) in enumerate(lines)]
    assert all(0 < link.confidence <= 1 for link in link_messages(model, chat))


def test_the_first_message_opens_a_topic(model: LinkModel) -> None:
    assert link_messages(model, [say(7, "alice", "yes")]) == [Link(None, 1.0)]


def test_start_may_be_past_the_end_but_not_negative(model: LinkModel) -> None:
    assert link_messages(model, [say(0, "alice", "hi")], start=1) == []
    with pytest.raises(ValueError, match="negative"):
        link_messages(model, [], start=-1)


@pytest.mark.parametrize(
    "answer",
    [
        say(3, "dave", "alice: try a reboot"),
        say(3, "dave", "@Alice 重启试试"),
        say(3, "dave", "@alice重启试试"),
        say(3, "dave", "try a reboot", mentions=("id-alice",)),
    ],
)
@pytest.mark.parametrize("asker", [Speaker.HUMAN, Speaker.OWN_BOT])
def test_a_name_reaches_past_other_talk(model: LinkModel, answer: Message, asker: Speaker) -> None:
    chat = [
        say(0, "alice", "my wifi keeps dropping, any ideas?", speaker=asker),
        say(1, "bob", "anyone watching the match tonight?"),
        say(2, "carol", "bob: yes, at eight"),
        answer,
    ]
    assert link_messages(model, chat)[-1].parent_seq == 0


def test_shared_words_untangle_chinese_threads(model: LinkModel) -> None:
    chat = [
        say(0, "小明", "有人知道图书馆周末几点开门吗？"),
        say(1, "阿花", "大家推荐一个机械键盘吧，预算三百"),
        say(2, "老王", "图书馆周末九点开门"),
    ]
    assert link_messages(model, chat)[-1].parent_seq == 0


def test_a_live_linker_does_not_grow(model: LinkModel) -> None:
    def talk(linker: LiveLinker, seqs: range) -> int:
        for seq in seqs:
            linker.add(say(seq, "alice", f"word{seq}", user_id=str(seq)))
        fold.cache_clear()  # bounded, and shared by every linker
        return tracemalloc.get_traced_memory()[0]

    linker = LiveLinker(model)
    tracemalloc.start()
    try:
        settled = talk(linker, range(600))  # past its context, and past the interpreter's own free lists
        assert talk(linker, range(600, 1200)) - settled < 100_000
    finally:
        tracemalloc.stop()


def test_topics_follow_links_and_are_not_capped() -> None:
    parents = [None, None, None, None, 0, 4, 3, -9, -9]
    chat = [say(seq, "alice", "") for seq in range(len(parents))]
    assert assign_topics(chat, [Link(parent, 1.0) for parent in parents]) == [0, 1, 2, 3, 0, 0, 3, -9, -9]
