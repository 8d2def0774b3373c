from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.base.clock import DAY
from insight_core.base.materialized import read_document
from insight_core.base.settings.learning import ProfileSettings
from insight_core.models.labels import HOSTILE_ACTIONS
from insight_core.style.documents import PROFILES_FILE, ExampleLabel, ExampleRow, Profiles
from insight_core.style.profile import balance_authors, build_profile
from tests.support.chat import exchanges, group, raw_message, store, sweep


def rows(authors, action="agree", kind="conversation"):
    label = ExampleLabel(
        action=action, relation="agree", form="short", intensity="soft", labeller="", model="", prompt_hash=""
    )
    return [
        ExampleRow(
            example_id=f"1:{number}",
            created_at=number,
            bot_id="1",
            group_id="1",
            pair_kind=kind,
            pair_relation="quoted",
            trigger_text=f"trigger {number}",
            reply_text=f"reply {number}",
            trigger_user_id="asker",
            reply_user_id=str(author),
            trigger_message_id="1",
            reply_message_id="2",
            label=label,
        )
        for number, author in enumerate(authors)
    ]


def profile(examples, **settings):
    return build_profile("1", "1", examples, ProfileSettings(**settings))


@given(st.lists(st.integers(1, 90), min_size=1, max_size=9), st.sampled_from([None, 50, 73]))
def test_nobody_supplies_more_than_a_fifth_of_a_well_filled_profile(supplied, limit):
    examples = rows(author for author, count in enumerate(supplied) for _ in range(count))
    kept = balance_authors(examples, ProfileSettings(), limit)
    most = max(Counter(row.reply_user_id for row in kept).values())
    assert len(kept) < 50 or most * 5 <= len(kept)
    assert kept[-1] == examples[-1]


@pytest.mark.parametrize("authors", ["a" * 30, "abcde" * 30])
def test_a_small_or_even_profile_loses_nothing(authors):
    assert profile(rows(authors)).sample_count == len(authors)


@pytest.mark.parametrize(("authors", "injectable"), [("ab", False), ("aaaa", False), ("aab", True)])
def test_a_pattern_needs_three_cases_from_two_people(authors, injectable):
    built = profile(rows(authors) + rows(authors, kind="continuation"))
    patterns = [*built.behavior_patterns, *built.continuation_patterns]
    assert [pattern.injectable for pattern in patterns] == [injectable] * 2
    assert len(built.direct_pairs) == len(authors)


@pytest.mark.parametrize("action", sorted(HOSTILE_ACTIONS))
def test_hostility_is_counted_but_never_offered(action):
    built = profile(rows("abc", action) + rows("abc", action, "continuation"))
    assert built.action_counts == {action: 6}
    assert not any(pattern.injectable for pattern in built.behavior_patterns)
    assert "trigger 0" not in built.model_dump_json()


def test_answers_to_our_bot_are_only_counted():
    built = profile(rows("abc", kind="self_reflection"))
    assert built.self_reflection_counts == {"agree": 3}
    assert built.direct_pairs == built.behavior_patterns == []


def test_direct_pairs_are_the_newest_distinct_ones():
    built = profile(sorted(rows("abcd") * 2, key=lambda row: row.created_at), max_direct_pairs=2)
    assert [pair.source_example_id for pair in built.direct_pairs] == ["1:2", "1:3"]


def labelled(row, **values):
    return row.model_copy(update={"label": row.label.model_copy(update=values)})


def kept(examples, **settings):
    return [int(pair.source_example_id[2:]) for pair in profile(examples, **settings).direct_pairs]


@pytest.mark.parametrize(("min_examples", "numbers"), [(1, [0, 1]), (3, [0, 1, 3]), (9, [0, 1, 2, 3])])
def test_doubtful_pairs_serve_only_while_the_profile_is_short(min_examples, numbers):
    examples = [
        labelled(row, certainty=each) for row, each in zip(rows("abcd"), (0.9, 0.6, 0.3, 0.4), strict=True)
    ]
    assert kept(examples, min_examples=min_examples) == numbers


def test_a_full_profile_keeps_paid_labels_and_then_what_is_rare():
    examples = [labelled(row, labeller="local") for row in rows("aabaaaaaaa")]
    examples[0] = labelled(examples[0], labeller="llm")
    examples[4] = labelled(examples[4], action="question")
    assert set(kept(examples, max_direct_pairs=6)) >= {0, 2, 4, 9}


@pytest.mark.parametrize(("min_examples", "expires"), [(200, False), (3, True)])
def test_old_examples_expire_only_while_enough_remain(open_workspace, clock, min_examples, expires):
    clock.now += 365 * DAY
    workspace = open_workspace(profile={"min_examples": min_examples})

    def learned_after(raw_messages):
        store(workspace, raw_messages)
        sweep(workspace)
        path = workspace.folder(group(workspace)) / PROFILES_FILE
        return read_document(path, Profiles).scene().sample_count

    at_first = learned_after(exchanges(12))
    assert at_first > 3
    assert learned_after([raw_message("[图片]", at=89 * DAY + n) for n in range(3)]) == at_first
    assert learned_after([raw_message("[图片]", at=91 * DAY + n) for n in range(3)]) == (
        3 if expires else at_first
    )
