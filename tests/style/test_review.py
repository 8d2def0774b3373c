import json
import shutil
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.admin import review
from insight_core.admin.examples import example_rows
from insight_core.base.clock import DAY
from insight_core.base.errors import InputError, NotFoundError
from insight_core.db.rulings import read_rulings
from insight_core.pipeline.rebuild import rebuild
from insight_core.style.backups import list_backups
from insight_core.style.bans import Review, fingerprint
from insight_core.style.learned import LearnedStyle
from tests.support.chat import BOT, TRIGGERS, exchanges, group, raw_message, store, sweep
from tests.support.scripted_llm import label, labels

SAID, REPLY, EXAMPLE = "量子力学挂科了", "补考肯定能过", "1:3"


def exchange(said=SAID, reply=REPLY, at=-900, asker="30001", answerer="30002"):
    return [
        raw_message("[图片]", user=asker, at=at),
        raw_message(said, user=asker, at=at + 1, quote=at),
        raw_message(reply, user=answerer, at=at + 5, quote=at + 1),
    ]


class Learner:
    """Group 1, and one reader of its files that stays open as a running bot's does."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.folder = workspace.home.group_folder(BOT, "1")
        self.style = LearnedStyle(self.folder)

    def learn(self, raw_messages):
        store(self.workspace, raw_messages)
        run, _ = sweep(self.workspace)
        assert not run.failures

    def rule(self, ruling, *arguments, **options):
        return ruling(self.workspace, group(self.workspace), *arguments, **options)

    def replies(self, text=SAID, **changes):
        settings = self.workspace.settings.for_group("1").model_copy(update=changes)
        found = self.style.guidance(text, settings, self.workspace.safety("1"))
        return [pair.reply_text for pair in found.pairs if pair.trigger_text == text]

    def files_holding(self, text):
        return [path.name for path in self.folder.rglob("*.json*") if text in path.read_text("utf-8")]


@pytest.fixture
def learner(open_workspace, llm):
    learner = Learner(open_workspace(llm=llm.settings))
    learner.learn(exchange())
    assert learner.replies() == [REPLY]
    return learner


def test_a_ban_outlasts_new_messages_a_relabelling_and_a_rollback(
    both_databases, learner, open_workspace, llm
):
    learner.learn(exchanges(2))
    assert learner.rule(review.ban, [EXAMPLE])
    assert learner.replies() == []
    assert learner.style.is_banned("我看補考肯定能過！")
    learner.learn(exchange(reply="补考，肯定能过啦", at=9000, answerer="30003"))
    shutil.move(learner.folder / "review.json", learner.folder / "lost")
    calls = len(llm.requests)
    sweep(
        open_workspace(llm=llm.settings | {"model": "other"}), everything=True, backfill=True, redo_stale=True
    )
    assert len(llm.requests) > calls
    assert learner.replies() == []
    learner.rule(review.roll_back, list_backups(learner.folder)[0].stamp)
    assert learner.replies() == []
    assert learner.rule(review.ban, [EXAMPLE], undo=True)
    assert learner.replies() == [REPLY]


def test_a_ban_keeps_no_words(learner):
    learner.rule(review.ban, [EXAMPLE], ["机器人说错的话"])
    with learner.workspace.store.read() as connection:
        assert repr(dict(read_rulings(connection, group(learner.workspace).id))).isascii()
    assert learner.files_holding(REPLY) == learner.files_holding("说错") == []
    assert learner.style.is_banned("机器人说错的话")


@pytest.mark.parametrize("unknown", ["1:999", "2:3", "1:2", "1:" + "9" * 30, "nonsense"])
def test_an_unknown_example_refuses_the_whole_ban_unless_that_is_allowed(learner, unknown):
    with pytest.raises(NotFoundError, match=unknown):
        learner.rule(review.ban, [EXAMPLE, unknown])
    assert learner.replies() == [REPLY]
    learner.rule(review.ban, [EXAMPLE, unknown], missing_ok=True)
    assert learner.replies() == []


def test_an_overlong_line_is_refused(learner):
    with pytest.raises(InputError, match="5,000"):
        learner.rule(review.ban, [], ["长" * 5001])


@given(st.text(min_size=1).filter(str.strip))
def test_any_line_is_known_again_from_its_file(line):
    written = Review(banned_lines={fingerprint(line)}).model_dump_json()
    assert Review.model_validate_json(written).bans(line)


@pytest.mark.parametrize(
    ("line", "text", "banned"),
    [("好", "好啊！", True), ("好", "好累", False), ("😀", "😭", False), ("no", "I know", False)],
)
def test_a_short_line_is_banned_only_whole(line, text, banned):
    assert Review(banned_lines={fingerprint(line)}).bans(text) is banned


@pytest.mark.parametrize("member", ["30001", "30002"])
def test_a_member_stays_unlearned_in_new_and_pinned_profiles(learner, member):
    learner.learn(exchanges(1))
    learner.rule(review.unlearn_member, member)
    learner.learn(exchange(reply="下学期再来", at=9000))
    assert learner.replies() == []
    assert learner.replies(TRIGGERS[0])
    assert learner.replies(active_pipeline=list_backups(learner.folder)[0].stamp) == []
    learner.rule(review.unlearn_member, member, undo=True)
    assert learner.replies() == ["下学期再来", REPLY]


def test_approval_is_required_as_soon_as_it_is_set_and_survives_a_relabelling(learner, open_workspace, llm):
    learner.learn(exchanges(1))
    learner.workspace = open_workspace(llm=llm.settings | {"model": "b"}, profile={"require_approval": True})
    assert learner.replies() == []
    learner.rule(review.approve, [EXAMPLE])
    sweep(learner.workspace, everything=True, backfill=True, redo_stale=True)
    assert (learner.replies(), learner.replies(TRIGGERS[0])) == ([REPLY], [])
    assert [row["review"] for row in learner.rule(example_rows)] == ["approved", "awaiting_approval"]


@pytest.mark.parametrize(("seq", "text"), [(2, SAID), (3, REPLY)])
def test_a_withdrawn_message_leaves_every_file_and_does_not_return(both_databases, learner, seq, text):
    learner.learn(exchanges(2))
    learner.learn(exchanges(2, first=2))
    assert len(learner.files_holding(text)) == 4
    assert learner.rule(review.withdraw_messages, [seq]) == 1
    assert (learner.replies(), learner.files_holding(text)) == ([], [])
    assert not list(learner.folder.glob("*.parquet"))
    assert store(learner.workspace, exchange()) == 0
    sweep(learner.workspace, everything=True, backfill=True)
    assert learner.files_holding(text) == []
    learner.rule(review.roll_back)
    assert learner.replies(TRIGGERS[0])


def test_withdrawing_what_taught_nothing_touches_no_file(learner):
    before = {path: path.stat().st_mtime_ns for path in learner.folder.iterdir()}
    assert learner.rule(review.withdraw_messages, [1, 999]) == 0
    assert {path: path.stat().st_mtime_ns for path in learner.folder.iterdir()} == before


def test_a_rollback_steps_back_while_learning_goes_on(learner):
    with pytest.raises(NotFoundError, match="no earlier profile"):
        learner.rule(review.roll_back)
    learner.learn(exchange("显卡又涨价", "再等等", at=0))
    learner.learn(exchange("猫把杯子打碎", "碎碎平安", at=900))
    learner.rule(review.roll_back)
    assert (learner.replies("显卡又涨价"), learner.replies("猫把杯子打碎")) == (["再等等"], [])
    learner.rule(review.roll_back)
    learner.learn(exchange("地铁停运", "打车回去", at=1800))
    assert (learner.replies(), learner.replies("显卡又涨价")) == ([REPLY], [])
    learner.rule(review.undo_rollback)
    assert learner.replies("地铁停运") == ["打车回去"]


def test_backups_come_only_from_change_and_expire_unless_pinned(learner, clock):
    for first in range(3):
        learner.learn(exchanges(1, first=first))
        learner.rule(rebuild)
    learner.rule(review.ban, [EXAMPLE])
    _, middle, _ = list_backups(learner.folder)
    learner.rule(review.roll_back, middle.stamp)
    clock.now += 13 * DAY
    learner.rule(rebuild)
    assert len(list_backups(learner.folder)) == 3
    clock.now += 2 * DAY
    learner.rule(rebuild)
    assert list_backups(learner.folder) == [middle]


def test_a_missing_pin_gives_no_guidance_and_says_so(learner):
    assert learner.replies(active_pipeline="v2") == []
    assert "has no profile v2" in learner.style.problems[0]
    assert (learner.replies(), learner.style.problems) == ([REPLY], [])


def test_damaged_rulings_keep_their_last_good_copy_and_never_fail_open(learner):
    learner.rule(review.ban, [], ["别说这句话"])
    assert learner.style.is_banned("别说这句话")
    (learner.folder / "review.json").write_text("{")
    assert learner.style.is_banned("别说这句话")
    learner.style = LearnedStyle(learner.folder)
    assert learner.replies() == []
    assert "review.json is damaged" in learner.style.problems[0]


def test_a_v2_profile_is_backed_up_and_read_through_the_filter_and_the_bans(learner):
    def entry(group_id, *replies, human_only=True):
        pairs = [{"trigger_text": SAID, "reply_text": each, "source_example_id": each} for each in replies]
        return {"bot_id": 10001, "group_id": group_id, "human_only": human_only, "direct_pairs": pairs}

    entries = [
        entry(1, "抱抱", "看 https://a.example", REPLY),
        entry(2, "别群"),
        entry(1, "机器", human_only=False),
    ]
    original = json.dumps({"profiles": entries}).encode()
    (learner.folder / "profiles.json").write_bytes(original)
    learner.rule(review.approve, [EXAMPLE])
    (backup,) = list_backups(learner.folder)
    assert (backup.version, backup.path.read_bytes()) == ("v2", original)
    assert learner.replies(active_pipeline="v2") == [REPLY, "抱抱"]
    learner.rule(review.ban, ["抱抱"])
    assert learner.replies(active_pipeline="v2") == [REPLY]
    learner.rule(review.withdraw_messages, [3])
    assert learner.replies(active_pipeline="v2") == []


@pytest.mark.parametrize(
    ("said", "answers", "message", "phrase"),
    [
        ("这个干员好强", ["确实", "没错"], "這個幹員好強啊！", "确实"),
        ("这个干员好强", ["确实", "没错"], "这个干员好弱", None),
        ("这个干员好强", ["确实", "没错"], "这个干员好强？", None),
        ("这个干员好强", ["确实"], "这个干员好强", None),
        ("我拿到驾照了", ["恭喜", "恭喜你呀"], "我拿到驾照了", "恭喜"),
        ("我的猫走丢了", ["去楼下找找", "贴个告示"], "我的猫走丢了", None),
        ("明天考科目二", ["加油", "加油呀", "记得带证件", "早点睡觉"], "明天考科目二", None),
        ("finals start tomorrow", ["good luck", "good luck mate"], "Finals start tomorrow!", "good luck"),
    ],
)
def test_a_direct_reply_needs_the_same_words_and_people_who_made_that_gesture(
    open_workspace, llm, said, answers, message, phrase
):
    llm.script = lambda request: labels(label(item, action="support") for item in request.items)
    learner = Learner(open_workspace(llm=llm.settings))
    for number, answer in enumerate(answers):
        learner.learn(exchange(said, answer, at=900 * number, answerer=str(40000 + number)))
    assert len(learner.rule(example_rows)) == len(answers)
    ask = (message, learner.workspace.settings, learner.workspace.safety("1"))
    found = learner.style.direct_reply(*ask)
    assert (found and found.text) == phrase
    if found:
        assert learner.style.direct_reply(*ask, [phrase]).text != phrase
        learner.rule(review.ban, found.source_ids[:1])
        assert learner.style.direct_reply(*ask) is None


def test_ruling_loads_neither_pandas_nor_dagster(learner):
    script = """
import sys
from insight_cli.options import chosen_groups, open_workspace
from insight_core.admin import review
from insight_core.style import learned
workspace = open_workspace()
(chat,) = chosen_groups(workspace, "1")
print(review.ban(workspace, chat, ["1:3"]), review.withdraw_messages(workspace, chat, [3]))
print({"pandas", "dagster"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "1", "set()"]


def test_the_commands_rule_on_what_guidance_gives(learner, insight, clock):
    clock.now = time.time()  # the commands would find a backup of the test's time expired
    learner.learn(exchanges(1))
    first, _ = insight("examples", "1", "--json").rows
    assert [source["text"] for source in first["sources"]] == [SAID, REPLY]
    insight("ban", "1", first["example_id"])
    assert f"{EXAMPLE}  banned" in insight("examples", "1").stdout
    assert REPLY not in insight("guidance", "1", SAID).stdout
    insight("ban", "1", EXAMPLE, "--undo")
    assert "exactly one" in insight("ban", "1", status=1).stderr
    assert "No example 1:99" in insight("approve", "1", "1:99", status=1).stderr
    assert "has no profile ../x" in insight("rollback", "1", "--to", "../x", status=1).stderr
    insight("rollback", "1")
    assert [row["in_use"] for row in insight("rollback", "1", "--list", "--json").rows] == [False, True]
    assert (learner.replies(), learner.replies(TRIGGERS[0])) == ([REPLY], [])
