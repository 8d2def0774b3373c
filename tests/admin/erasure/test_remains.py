"""What must outlast an erasure without naming the member: a ban, the day's share, and not being talked of."""

import asyncio
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insight_core.admin.backup.backups import back_up
from insight_core.admin.backup.restoring import restore
from insight_core.admin.erasure import check_account, forget, opt_in
from insight_core.admin.rebinding.moving import rebind_group
from insight_core.admin.review import unlearn_member
from insight_core.base.errors import BudgetSpent, InputError, NotFoundError
from insight_core.base.messages.erased_names import ErasedNames, name_digests
from insight_core.db.erased_names import read_erased_names
from insight_core.db.opt_outs import OptOut, add_opt_out, read_opt_outs
from insight_core.db.schema.erasure import erased_names
from insight_core.db.schema.llm import llm_usage
from insight_core.db.usage import Account, Amounts, charge
from insight_core.llm import Prompt, Purpose
from insight_core.memory.notes import Note, add_notes
from tests.support.chat import BOT, START, exchanges, group, raw_message, store, sweep, write_jsonl
from tests.support.forgetting import (
    MARKER,
    MEMBER,
    NICKNAME,
    SECRETS,
    files_naming,
    rows_of,
    tables_naming,
    talk,
    theirs,
)


def learned(workspace, group_id="1"):
    return (workspace.folder(group(workspace, group_id)) / "examples.jsonl").read_text("utf-8")


def gossip(name, **more):
    """Ordinary exchanges, every other one of which opens with the name."""
    return [
        replace(each, text=name + each.text) if index % 6 == 0 else each
        for index, each in enumerate(exchanges(12, **more))
    ]


def test_a_ban_holds_for_a_member_who_comes_back_until_it_is_lifted(both_databases, open_workspace, clock):
    workspace = open_workspace()
    store(workspace, talk(8))
    unlearn_member(workspace, group(workspace), MEMBER)
    for _ in range(2):
        forget(workspace, MEMBER)
        assert tables_naming(workspace) == set()
        opt_in(workspace, MEMBER)
    later = int(clock.now) - START + 1
    assert store(workspace, [replace(each, time=each.time + later) for each in talk(12, first=20)]) == 36
    sweep(workspace)
    assert learned(workspace)
    assert MARKER not in learned(workspace)

    unlearn_member(workspace, group(workspace), MEMBER, undo=True)
    assert MARKER in learned(workspace)


@pytest.mark.parametrize(
    ("chat_id", "share"),
    [("1", "member_share"), (f"{BOT}/{MEMBER}", "member_share"), (f"{BOT}/{MEMBER}", "group_share")],
)
def test_the_days_share_stays_spent(open_workspace, llm, chat_id, share):
    budget = {"chat": 100, "member_share": 1, "group_share": 1} | {share: 0.02}
    workspace = open_workspace(llm=llm.settings, budget=budget)
    today = Account(workspace.today(), "chat", chat_id, MEMBER)
    for _ in range(2):
        with workspace.store.write() as connection:
            for account in (today, replace(today, day="2020-01-01")):
                charge(connection, account, Amounts(requests=1))
        forget(workspace, MEMBER)
        opt_in(workspace, MEMBER)

    async def ask():
        async with workspace.gate() as gate:
            await gate.ask(Purpose.CHAT, Prompt("system", "user", 10), chat_id, MEMBER)

    with pytest.raises(BudgetSpent, match=share):
        asyncio.run(ask())
    assert [row.user_id for row in rows_of(workspace, llm_usage) if row.day < today.day] == [""]
    assert tables_naming(workspace) == set()


@pytest.mark.parametrize(
    ("nickname", "called"), [(NICKNAME, NICKNAME), ("月球郵差", NICKNAME), ("Luna", "luna ")]
)
def test_gossip_about_an_erased_member_is_not_learned(open_workspace, nickname, called):
    workspace = open_workspace()
    store(workspace, [replace(theirs("大家好", at=-60), sender_name=nickname)])
    store(workspace, gossip(called) + gossip(called, group="2"))
    forget(workspace, MEMBER)
    sweep(workspace)
    assert learned(workspace)
    assert called not in learned(workspace)
    assert called in learned(workspace, "2")  # where she never spoke, it is a word like any other


def test_a_name_is_kept_only_as_a_digest_under_its_groups_key(open_workspace):
    workspace = open_workspace()
    store(workspace, [theirs("大家好"), theirs("大家好", group="2")])
    forget(workspace, MEMBER)
    assert len({row.digest for row in rows_of(workspace, erased_names)}) == 2
    assert files_naming(workspace.home) == set()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("红明月球差", min_size=2, max_size=6), st.text("你好吗 a1，"), st.text("你好吗 a1，"))
def test_a_chinese_name_is_found_wherever_it_stands(name, before, after):
    names = ErasedNames(name_digests([name, "好", "a1", ""], "key"))
    assert names.named_in(before + name + after)
    assert not names.named_in(before + after)


def test_a_latin_name_must_stand_alone():
    names = ErasedNames(name_digests(["Ann"], "key"))
    assert [names.named_in(text) for text in ("ask ANN!", "问Ann吧", "planning")] == [True, True, False]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        (NICKNAME, f"nickname of {MEMBER}:"),
        ("@月球郵差 ", f"nickname of {MEMBER}:"),
        ("12345", "nickname of 20002, 20003:"),
        ("查无此人", "nobody has that nickname"),
        (f"{MEMBER} ", "no such account"),
    ],
)
def test_a_nickname_is_not_an_account(open_workspace, typed, said):
    workspace = open_workspace()
    twins = [
        replace(raw_message("早", user=user, at=int(user)), sender_name="12345")
        for user in ("20002", "20003")
    ]
    store(workspace, [theirs("大家好"), *twins])
    with pytest.raises(NotFoundError, match=said):
        forget(workspace, typed)
    assert check_account(workspace, MEMBER)
    assert not check_account(workspace, "54321")


def test_the_command_erases_nobody_by_nickname(open_workspace, insight):
    workspace = open_workspace()
    store(workspace, [theirs("大家好")])
    for option in ("--yes", "--undo"):
        assert f"nickname of {MEMBER}" in insight("forget", NICKNAME, option, status=1).stderr
    assert "No such account" in insight("forget", "54321", "--yes").stdout
    assert tables_naming(workspace) == {"messages"}


def waiting(workspace):
    with workspace.store.read() as connection:
        return [(each.user_id, each.group_id) for each in read_opt_outs(connection).values()]


def is_recognized(workspace, name, group_id="1"):
    with workspace.store.read() as connection:
        return read_erased_names(connection, group_id).named_in(f"听说{name}辞职了")


def test_examples_and_slang_that_name_her_go_too(open_workspace):
    workspace = open_workspace()
    store(workspace, gossip(NICKNAME))
    sweep(workspace)
    lexicon = workspace.folder(group(workspace)) / "lexicon.json"
    assert NICKNAME in learned(workspace)  # she has not spoken yet, so nothing knows the name
    assert NICKNAME in lexicon.read_text("utf-8")
    store(workspace, [theirs("大家好", at=-60)])
    forget(workspace, MEMBER)
    assert NICKNAME not in learned(workspace) + lexicon.read_text("utf-8")


def test_nor_is_it_kept_as_a_memory(open_workspace):
    workspace = open_workspace()
    store(workspace, [theirs("大家好"), *exchanges(2)])
    forget(workspace, MEMBER)
    note = Note(bot_id=BOT, user_id="20001", scope="group", group_id="1", text=f"昨天看见{NICKNAME}在医院")
    with pytest.raises(InputError, match="declined"):
        add_notes(workspace.store, [note], workspace.settings, START)


def test_a_name_that_she_takes_later_is_known_from_her_refused_messages(open_workspace, insight, tmp_path):
    workspace = open_workspace()
    forget(workspace, MEMBER)
    store(workspace, [replace(theirs("改名了"), sender_name="火星园丁")])
    insight("import", write_jsonl(tmp_path / "log.jsonl", [theirs("大家好", group="2")]))
    assert is_recognized(workspace, "火星园丁")
    assert is_recognized(workspace, NICKNAME, "2")
    assert tables_naming(workspace, [*SECRETS, "火星园丁"]) == set()


def test_names_and_opt_outs_outlast_a_restore_and_a_merge(both_databases, open_workspace, home, tmp_path):
    workspace = open_workspace()
    store(workspace, [theirs("大家好"), *exchanges(2), *exchanges(2, group="2", first=5)])
    back_up(workspace, backup := tmp_path / "backup.zip")
    store(workspace, [replace(theirs("改名了", at=9000), sender_name="火星园丁")])
    forget(workspace, MEMBER)
    with workspace.store.write() as connection:
        add_opt_out(connection, OptOut("20001", "1", START))
    workspace.store.close()

    restore(home, backup, confirm=lambda: None)
    rebind_group(workspace, "1", "2")

    assert [is_recognized(workspace, name, "2") for name in (NICKNAME, "火星园丁", "别人")] == [
        True,
        True,
        False,
    ]
    assert waiting(workspace) == [("20001", "2")]
    assert store(workspace, [raw_message("还记吗", user="20001", group="2", at=9500)]) == 0
