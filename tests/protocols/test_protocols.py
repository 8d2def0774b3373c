from importlib import resources

import pytest
from hypothesis import given
from hypothesis import strategies as st

from insight_core.base.clock import DAY
from insight_core.base.messages.model import Message
from insight_core.base.safety import SafetyFilter
from insight_core.base.settings.protocols import ProtocolSettings
from insight_core.pipeline.rebuild import rebuild
from insight_core.protocols.aim import aimed_at_us
from insight_core.protocols.book import ProtocolBook
from insight_core.protocols.commands import is_safe_command
from insight_core.protocols.documents import PROTOCOLS_FILE
from insight_core.protocols.templates import Templater, template_pattern
from tests.support.chat import BOT, exchanges, group, raw_message, store

GAME = "3889000001"
SAFETY = SafetyFilter()
PROMPT = "{name}，你钓到了 {number} 条鱼，发送「收竿」或回复「放生」"
OURS = PROMPT.format(name="小鉴2号", number="1,200")


def rounds(players=("1", "2", "1"), prompter=GAME, reply="收竿", quoted=True):
    for number, player in enumerate(players):
        at = number * 60
        yield raw_message(PROMPT.format(name=f"member{player}", number=number), user=prompter, at=at)
        yield raw_message(reply, user=player, at=at + 5, quote=at if quoted else None)


def learn(workspace, raw_messages):
    store(workspace, list(raw_messages))
    rebuild(workspace, group(workspace), ["protocol_patterns"])
    return ProtocolBook(workspace.folder(group(workspace)))


def test_a_protocol_fires_only_on_its_own_bots_prompt(both_databases, open_workspace):
    book = learn(open_workspace(), rounds())
    match = book.command_for(GAME, OURS, SAFETY)
    assert (match.command, match.source_ids) == ("收竿", tuple(f"{BOT}:1:{id}:收竿" for id in (5, 65, 125)))
    assert book.command_for("3889000002", OURS, SAFETY) is None
    assert book.command_for(GAME, "要卖掉全部装备吗？发送「收竿」", SAFETY) is None
    assert book.command_for(GAME, OURS.replace("收竿", "收网"), SAFETY) is None
    assert book.command_for(GAME, OURS, SafetyFilter(["收竿"])) is None


@pytest.mark.parametrize(
    "history",
    [
        {"players": "12"},
        {"players": "1111"},
        {"players": ["1", BOT, "3889000002"]},
        {"prompter": "3"},
        {"reply": "收竿吧"},
        {"quoted": False},
    ],
)
def test_weaker_evidence_teaches_nothing(open_workspace, history):
    assert learn(open_workspace(), rounds(**history)).command_for(GAME, OURS, SAFETY) is None


def test_a_protocol_outlasts_busy_weeks_and_a_damaged_file(open_workspace):
    workspace = open_workspace()
    book = learn(workspace, [*rounds(), *exchanges(700, first=60 * DAY // 600)])
    assert book.command_for(GAME, OURS, SAFETY)
    (workspace.folder(group(workspace)) / PROTOCOLS_FILE).write_text("{")
    assert book.command_for(GAME, OURS, SAFETY)
    assert "damaged" in book.problem


def test_the_sample_teaches_two_commands_and_not_the_risky_one(insight, open_workspace):
    insight("import", resources.files("insight_core") / "sample" / "messages.jsonl")
    workspace = open_workspace()
    chat = group(workspace, "900001")
    built = rebuild(workspace, chat, ["protocol_patterns"])["protocol_patterns"]
    assert built.figures["ready"] == 2
    assert "绑定账号" not in built.content.decode()
    boss = "世界BOSS【新来的龙】出现了！剩余血量 5，发送「加入讨伐」参与战斗"
    assert ProtocolBook(workspace.folder(chat)).command_for(GAME, boss, SAFETY).command == "加入讨伐"


@pytest.mark.parametrize(
    "command",
    [
        "好",
        "长" * 17,
        "轉 賬",
        "轉帳",
        "綁-定",
        "ＡＤＭＩＮ",
        "k.i.c.k",
        "log\u200bin",
        "banAll",
        "驗證碼",
        "解散",
    ],
)
def test_risky_commands_are_refused_in_any_disguise(command):
    assert not is_safe_command(command, SAFETY)


@given(st.text("ab1 ,.【】「」{}@n小鱼发送\\(*", max_size=30))
def test_a_prompt_matches_the_template_made_of_it(text):
    prompt = f"小鱼，{text}，发送「收竿」"
    assert template_pattern(Templater(["小鱼"]).template(prompt)).fullmatch(Templater().template(prompt))


def message(text="", user=GAME, time=1000, mentions=()):
    return Message(1, "1", time, user, "", text, mentions)


@pytest.mark.parametrize(
    ("prompt", "quoted", "last_own", "aimed"),
    [
        (message(mentions=(BOT,)), None, None, True),
        (message(mentions=("all",)), None, message(user=BOT), False),
        (message(), message(user=BOT), None, True),
        (message(), message(user="10002"), None, False),
        (message(f"玩家{BOT}请"), None, None, True),
        (message(f"血量 {BOT}0"), None, None, False),
        (message("小鑒，该你了"), None, message(user=BOT, time=820), True),
        (message("小鉴，该你了"), None, message(user=BOT, time=819), False),
        (message("小鉴，该你了"), None, message(user="10002"), False),
        (message("小鉴，该你了"), None, None, False),
    ],
)
def test_whom_a_prompt_is_aimed_at(prompt, quoted, last_own, aimed):
    assert aimed_at_us(prompt, quoted, BOT, ["小鉴"], last_own, ProtocolSettings()) is aimed
