"""Holding out a group's latest exchanges, and what is measured on them."""

import asyncio
from dataclasses import replace

import pytest

from chat_runtime.comparison import answer_both_ways
from insight_core.admin.erasure.members import forget
from insight_core.admin.erasure.upkeep import make_deletions
from insight_core.admin.evaluations import keep_comparison, read_evaluation, read_holdout
from insight_core.admin.rebinding.moving import rebind_group
from insight_core.admin.review import ban, withdraw_messages
from insight_core.base.errors import BudgetSpent, Denied
from insight_core.llm import Purpose
from insight_core.pipeline.rebuild import rebuild
from insight_core.style.evaluation.documents import EVALUATION_FILE
from insight_core.style.evaluation.scoring import compare, nearness_of
from tests.support.chat import exchanges, group, raw_message, store, sweep
from tests.support.scripted_llm import Response, completion

TURNS = 6
LATE = 60 * 600


def late_exchanges():
    """In a manner that the group never had before, with words of their own."""
    found = []
    for number, thing in enumerate(["鳳梨", "蘋果", "葡萄", "檸檬", "蘿蔔", "黃瓜"]):
        at, asker, answerer = LATE + number * 600, str(30001 + number), str(30011 + number)
        found += [
            raw_message("[图片]", user=asker, at=at),
            raw_message(f"我買了一箱{thing}", user=asker, at=at + 1, quote=at),
            raw_message(f"{thing}這個真不錯！", user=answerer, at=at + 5, quote=at + 1),
        ]
    return found


@pytest.fixture
def learned(open_workspace):
    workspace = open_workspace()
    store(workspace, [*exchanges(60), *late_exchanges()])
    sweep(workspace)
    return workspace


def evaluate(workspace, turns=TURNS):
    built = rebuild(workspace, group(workspace), ["style_evaluations"], held_out_turns=turns)
    return read_evaluation(workspace, group(workspace)), built["style_evaluations"].report()


def answer(workspace):
    holdout = read_holdout(workspace, group(workspace), TURNS)
    return holdout, asyncio.run(answer_both_ways(workspace, group(workspace), holdout))


def test_what_is_learned_is_as_if_the_held_out_messages_had_never_come(both_databases, open_workspace):
    workspace = open_workspace()
    store(workspace, [*exchanges(60), *late_exchanges()])
    store(workspace, [*exchanges(60, group="2"), replace(late_exchanges()[0], group_id="2")])
    sweep(workspace)
    holdout = read_holdout(workspace, group(workspace), TURNS)
    assert [each.reply for each in holdout.exchanges] == [each.text for each in late_exchanges()[2::3]]

    assert len(holdout.profile.direct_pairs) > 30
    assert holdout.voice.card
    for name, document in {"voice.json": holdout.voice, "reply_shape.json": holdout.shape}.items():
        never_came = type(document).model_validate_json(
            (workspace.folder(group(workspace, "2")) / name).read_bytes()
        )
        assert document.model_dump(exclude={"group_id"}) == never_came.model_dump(exclude={"group_id"})
    assert "這個真不錯" not in holdout.profile.model_dump_json()
    assert "這個真不錯" in (workspace.folder(group(workspace)) / "profiles.json").read_text(encoding="utf-8")


def test_a_log_stamped_to_the_minute_does_not_show_the_reply_before_its_time(open_workspace):
    workspace = open_workspace()
    same_minute = [replace(each, time=late_exchanges()[0].time) for each in late_exchanges()]
    more = raw_message("分我两个", user=same_minute[-1].user_id, at=LATE, id="more")
    store(workspace, [*exchanges(20), *same_minute, more])
    sweep(workspace)
    holdout = read_holdout(workspace, group(workspace), 2)
    assert holdout.exchanges[-1].reply == "黃瓜這個真不錯！\n分我两个"
    for each in holdout.exchanges:
        assert each.earlier
        assert not set(each.reply.split("\n")) & {message.text for message in each.earlier}
    assert "不錯" not in holdout.profile.model_dump_json()


@pytest.mark.parametrize(("pairs", "turns"), [(0, 0), (1, 0), (9, 4), (200, 64)])
def test_half_is_left_to_learn_from(open_workspace, pairs, turns):
    workspace = open_workspace()
    store(workspace, [raw_message("[图片]", at=-1), *exchanges(pairs)])
    sweep(workspace)
    evaluation, _ = evaluate(workspace, 64)
    assert (evaluation.turns, evaluation.coverage) == (turns, float(bool(turns)))


def test_the_figures_see_a_change_of_manner_and_hold_no_text(learned):
    changed, report = evaluate(learned)
    assert changed.voice_distance > 0.2
    assert repr(report).isascii()
    assert report.figures["turns"] == TURNS
    withdraw_messages(learned, group(learned), range(181, 199))
    assert evaluate(learned, 18)[0].voice_distance < 0.05


def test_nearness_beats_chance_only_if_each_turn_got_its_own_examples():
    replies = ["火锅好吃", "考试加油", "早点睡觉"]
    assert nearness_of([[each, "随便"] for each in replies], replies) == (1, 0)
    assert nearness_of([replies] * 3, replies) == (1, 1)


def test_the_model_answers_through_the_bots_prompt_gate_and_finishing(learned, open_workspace, llm):
    words = iter("甲乙丙丁戊己庚辛壬癸子丑")
    llm.script = lambda _: completion(f"<think>想想</think>小鉴：{next(words)}种最新鲜。")
    # Not even a control day or a group that is off keeps the style from it.
    workspace = open_workspace(
        llm=llm.settings, experiment={"control_share": 1}, groups={"1": {"mode": "off"}}
    )
    before = workspace.gate().requests_left(Purpose.CHAT)
    holdout, answered = answer(workspace)
    assert (len(llm.requests), before - workspace.gate().requests_left(Purpose.CHAT)) == (12, 12)
    examples = {("assistant", pair.reply_text) for pair in holdout.profile.direct_pairs}
    for exchange, plain, styled in zip(holdout.exchanges, llm.requests[::2], llm.requests[1::2], strict=True):
        assert exchange.trigger.text in plain.user
        assert exchange.reply not in plain.text + styled.text
        assert [holdout.voice.card in each.system for each in (plain, styled)] == [False, True]
        assert [bool(examples.intersection(each.turns)) for each in (plain, styled)] == [False, True]
    assert (answered.replies[0].plain, answered.replies[0].styled) == ("甲种最新鲜。", "乙种最新鲜")
    found = compare(answered.replies)
    assert (found.people.distance, found.plain.habits.endings["stop"]) == (0, 1)


@pytest.mark.parametrize(("budget", "rows"), [(0, 0), (5, 2)])
def test_a_spent_budget_leaves_whole_rows(learned, open_workspace, llm, budget, rows):
    llm.script = lambda _: completion("那挺好")
    _, answered = answer(open_workspace(llm=llm.settings, budget={"chat": budget}))
    assert (len(answered.replies), len(llm.requests), type(answered.stopped_by)) == (
        rows,
        budget,
        BudgetSpent,
    )


def test_a_refused_key_stops_it_and_an_empty_answer_does_not(learned, open_workspace, llm):
    workspace = open_workspace(llm=llm.settings)
    llm.script = lambda _: completion("")
    found = compare(answer(workspace)[1].replies)
    assert (found.people.replies, found.styled.replies, found.styled.distance) == (TURNS, 0, None)
    llm.script = lambda _: Response({"error": {"message": "bad key"}}, 401)
    assert isinstance(answer(workspace)[1].stopped_by, Denied)


REMOVALS = {
    "recall": lambda workspace: withdraw_messages(workspace, group(workspace), [198]),
    "erasure": lambda workspace: forget(workspace, "30016"),
    "ban": lambda workspace: ban(workspace, group(workspace), [], ["黃瓜這個真不錯！"]),
}


@pytest.mark.parametrize("removal", [*REMOVALS, "retention"])
def test_what_is_removed_leaves_the_file_and_cannot_come_back(learned, open_workspace, llm, removal):
    llm.script = lambda _: completion("模型说的话")
    chat, path = group(learned), learned.folder(group(learned)) / EVALUATION_FILE
    evaluate(learned)
    holdout, answered = answer(open_workspace(llm=llm.settings))
    assert keep_comparison(learned, chat, holdout, TURNS, compare(answered.replies))
    words = ["黃瓜這個真不錯", "模型说的话"]
    assert all(each in path.read_text(encoding="utf-8") for each in words)

    REMOVALS.get(removal, lambda _: make_deletions(open_workspace(retention_days=1)))(learned)
    assert not keep_comparison(learned, chat, holdout, TURNS, compare(answered.replies))
    assert not any(each in path.read_text(encoding="utf-8") for each in words)
    assert len(llm.requests) == 2 * TURNS


def test_only_a_request_makes_it_and_a_backfill_makes_it_again(learned, home):
    def reported(**options):
        return any("style_evaluations" in each.news for each in sweep(learned, everything=True, **options)[1])

    path = learned.folder(group(learned)) / EVALUATION_FILE
    assert (reported(), reported(backfill=True), path.exists()) == (False, False, False)
    assert reported(assets=frozenset({"style_evaluations"}))
    made = path.read_bytes()
    assert sweep(learned)[1] == []
    path.unlink()
    assert (reported(backfill=True), path.read_bytes()) == (True, made)
    store(learned, exchanges(3, first=100))
    assert (reported(), path.read_bytes()) == (False, made)
    rebind_group(learned, "1", "2")
    assert not list(home.groups.rglob(EVALUATION_FILE))
