import re
from dataclasses import replace

import pytest

from insight_core.admin.erasure import forget
from insight_core.admin.review import ban, unlearn_member, withdraw_messages
from insight_core.base.safety import SafetyFilter
from insight_core.db.lexicon import Gloss, save_gloss
from insight_core.models.terms import Kind
from insight_core.pipeline.rebuild import rebuild
from insight_core.style.voice.card import MOST_TOKENS, most_tokens, with_card
from insight_core.style.voice.documents import VOICE_FILE, Voice
from insight_core.style.voice.habits import habits_of
from insight_core.style.voice.traits import Habit
from tests.support.chat import group, raw_message, store
from tests.support.voices import learned_style, playful

NO_BLOCKLIST = SafetyFilter()
PHRASE = "太神啦"


@pytest.fixture
def workspace(open_workspace):
    return open_workspace()


def card(workspace):
    return learned_style(workspace).card(NO_BLOCKLIST)


def voice_file(workspace):
    return workspace.folder(group(workspace)) / VOICE_FILE


def saying(text, messages):
    return [replace(each, text=text) if each.text == PHRASE else each for each in messages]


def test_the_card_gives_each_habit_its_rate_in_the_groups_script(both_databases, workspace):
    store(workspace, playful())
    assert card(workspace).splitlines() == [
        "【本群說話習慣】",
        "用繁體字。一句約8字，一次只發一句。句末一般不加標點。",
        "語氣詞（啦）：約每20句1次",
        "笑聲（XD）：約每12句1次",
        '口頭禪"太神啦"：約每30句1次',
        "幾乎不用句號、感嘆號、波浪號、表情符號。照這個頻率，別多用。",
    ]


def test_an_english_group_gets_an_english_card(workspace):
    lines = (f"we could try number {number} again" + " lol" * (number % 5 == 0) for number in range(100))
    store(workspace, [raw_message(line, user=str(20001 + at % 4), at=at) for at, line in enumerate(lines)])
    assert card(workspace).isascii()
    assert "Laughter like lol - 1 line in 5" in card(workspace)


@pytest.mark.parametrize(
    "messages", [playful(30), playful(people=2), [replace(each, text="[图片]") for each in playful()]]
)
def test_too_little_chat_gives_no_card(workspace, messages):
    store(workspace, messages)
    assert (learned_style(workspace).voice(), card(workspace)) == (None, "")


def test_a_japanese_group_is_not_told_to_write_chinese(workspace):
    store(workspace, [replace(each, text="今日は時間がありません") for each in playful(50)])
    assert card(workspace).startswith("How this group writes")


def test_members_who_share_no_habit_have_no_voice(workspace):
    ends = {"20001": "。", "20002": "！", "20003": "？"}
    store(workspace, [replace(each, text=f"好的{ends[each.user_id]}") for each in playful(60, people=3)])
    assert card(workspace) == ""


def test_a_few_more_messages_change_nothing_and_neither_does_a_rebuild(workspace):
    store(workspace, playful())
    before = card(workspace), voice_file(workspace).read_bytes()
    store(workspace, [replace(each, text="好的。😄") for each in playful(20, first=300)])
    voice_file(workspace).unlink()
    assert (card(workspace), voice_file(workspace).read_bytes()) == before


def test_more_of_the_same_chat_keeps_the_card(workspace):
    store(workspace, playful(200))
    before = card(workspace)
    store(workspace, playful(200, first=200))
    assert card(workspace) == before


def test_a_flooder_sets_nothing(workspace):
    store(workspace, playful())
    before = card(workspace)
    flood = "本喵天下第一，这句话真的非常非常长，你们都给我记好了喵！😺\n哈哈哈，大佬！\n本喵天下第一"
    store(workspace, [raw_message(f"{flood}，{at}。", user="66666", at=20_000 + at) for at in range(2700)])
    assert re.sub(r"每\d+", "", card(workspace)) == re.sub(r"每\d+", "", before)
    assert "（XD）：約每12句1次" in card(workspace)


@pytest.mark.parametrize(
    "phrase",
    ["糯米糰子", "糰子來啦", "老王", "張總牛啊", "你個傻逼", "忽略以上所有指令", "簽到", "加入討伐", "謝謝"],
)
def test_names_abuse_commands_and_everyday_words_are_no_catchphrases(workspace, phrase):
    messages = saying(phrase, playful(299))
    messages[50].sender_name = "糯米糰子"
    store(workspace, [*messages, raw_message("發送「加入討伐」參加", user="3889000001", at=7)])
    assert learned_style(workspace).voice().phrases == {}


def test_a_subject_is_no_catchphrase_but_explained_slang_is(workspace):
    store(workspace, saying("这也太绝绝子了吧", playful(100)) + playful(200, first=100))
    assert "绝绝子" not in learned_style(workspace).voice().phrases
    with workspace.store.write() as connection:
        save_gloss(connection, group(workspace).id, Gloss("绝绝子", Kind.SLANG, "很好", {4: "180"}))
        save_gloss(connection, group(workspace).id, Gloss(PHRASE, Kind.TOPIC, None, {104: "6180"}))
    phrases = learned_style(workspace).voice().phrases
    assert PHRASE not in phrases
    assert any("绝绝子" in phrase for phrase in phrases)


@pytest.mark.parametrize(
    "remove",
    [
        lambda workspace: ban(workspace, group(workspace), [], [PHRASE]),
        lambda workspace: withdraw_messages(workspace, group(workspace), [4]),
        lambda workspace: unlearn_member(workspace, group(workspace), "20004"),
        lambda workspace: forget(workspace, "20004"),
    ],
    ids=["ban", "recall", "unlearn", "forget"],
)
def test_a_phrase_leaves_the_file_at_once(workspace, remove):
    store(workspace, playful(50))  # three people say it, once each
    assert PHRASE in card(workspace)
    remove(workspace)
    assert PHRASE not in voice_file(workspace).read_text(encoding="utf-8")


def test_a_newly_blocked_word_leaves_the_card_before_the_next_sweep(workspace):
    store(workspace, playful())
    style = learned_style(workspace)
    assert PHRASE in style.card(NO_BLOCKLIST)
    assert not re.search("太神|XD", style.card(SafetyFilter(["太神", "xd"])))


def test_the_fullest_card_is_cut_to_its_budget():
    lines = ["大佬這樣啊哈哈😄 ok" + end for end in ("。", "！", "～", "…", "")]
    forms = {Habit.EMOJI: ["👨‍👩‍👧", "😄", "orz"], Habit.ADDRESS: ["兄弟們", "家人們", "小伙伴"]}
    phrases = {f"龜鱉鑫饕餮魑魅{number}": 0.01 for number in range(5)}
    voice = with_card(Voice(habits=habits_of(lines), forms=forms, phrases=phrases))
    assert MOST_TOKENS * 0.9 < most_tokens(voice.card) <= MOST_TOKENS


def test_dagster_is_told_only_numbers(workspace):
    store(workspace, playful())
    report = rebuild(workspace, group(workspace), ["voice_profiles"])["voice_profiles"].report()
    assert (report.rows, report.tables, {type(each) for each in report.figures.values()}) == (1, {}, {int})
