"""A home in which one member has left a trace everywhere, and ways to look for what is left."""

import io
from dataclasses import replace

import pyarrow.parquet
from sqlalchemy import select

from insight_core.admin.review import unlearn_member
from insight_core.db.exposures import record_exposure, settle
from insight_core.db.lexicon import Gloss, save_gloss
from insight_core.db.memories import add_memory
from insight_core.db.opt_outs import OptOut, add_opt_out
from insight_core.db.schema import metadata
from insight_core.db.schema.chat import messages
from insight_core.db.schema.memory import identities
from insight_core.db.usage import Account, Amounts, charge
from insight_core.models.exposures import DeliverySource, Exposure, Outcome
from insight_core.models.memories import Layer, Memory, Place, Scope, SourceMessage
from insight_core.models.terms import Kind
from tests.support.chat import BOT, START, exchanges, group, raw_message, store, sweep

MEMBER, ALT, FRIEND, OTHER_BOT = "770077001", "770077002", "20002", "10002"
MARKER, NICKNAME = "紫色河马", "月球邮差"
SECRETS = (MARKER, NICKNAME, MEMBER, ALT)
IN_GROUP = Place(BOT, Scope.GROUP, "1")


def theirs(text, user=MEMBER, **more):
    return replace(raw_message(text, user=user, **more), sender_name=NICKNAME)


def talk(count, **more):
    """Exchanges in which the member takes the first person's part."""
    return [
        replace(each, user_id=MEMBER, sender_name=NICKNAME, text=MARKER + each.text)
        if each.user_id == "20001"
        else each
        for each in exchanges(count, people=4, **more)
    ]


def history():
    return [
        *talk(24),
        *talk(8, group="2"),
        *exchanges(4, group="3"),
        theirs(f"{MARKER}在哪", at=20_000),
        raw_message(f"{MARKER}在动物园", user=BOT, at=20_001, quote=20_000),
        raw_message(f"你问{MARKER}吗", user=BOT, at=20_002, mentions=(MEMBER,)),
        raw_message(f"{MARKER}很可爱", user=BOT, at=20_003),  # known as a reply only by its exposure
        raw_message("大家早", user=BOT, at=20_004),
        raw_message("你们俩来吗", user=FRIEND, at=20_005, mentions=(MEMBER, "20003")),
        theirs(f"小号也爱{MARKER}", user=ALT, at=20_006),
        *(
            each
            for bot in (BOT, OTHER_BOT)
            for each in (
                theirs(f"悄悄说{MARKER}", group=f"{bot}/{MEMBER}", bot=bot, at=1),
                raw_message(f"记下{MARKER}了", group=f"{bot}/{MEMBER}", bot=bot, user=bot, at=2),
            )
        ),
    ]


def exposure_to_member(chat):
    turn = ("turn", chat.id, BOT, MEMBER, "2026-09-21", False, ("style",), ())
    return Exposure(*turn, next(iter(DeliverySource)), ("20003",), START + 20_003)


def populate(workspace):
    store(workspace, history())
    sweep(workspace)
    store(workspace, talk(8, first=40))
    sweep(workspace)  # the first profile is now a backup
    chat = group(workspace)
    unlearn_member(workspace, group(workspace, "2"), MEMBER)
    with workspace.store.write() as connection:
        connection.execute(
            identities.insert(), [{"user_id": user, "person": MEMBER} for user in (MEMBER, ALT)]
        )
        for layer in Layer:
            add_memory(
                connection, Memory(place=IN_GROUP, layer=layer, subject=MEMBER, text=MARKER, time=START)
            )
        add_memory(connection, Memory(place=Place(OTHER_BOT, Scope.PRIVATE, ALT), text=MARKER, time=START))
        hearsay = Memory(place=IN_GROUP, subject=FRIEND, text=MARKER, time=START)
        add_memory(connection, hearsay, [SourceMessage(chat.id, 2, MEMBER)])
        add_memory(connection, Memory(place=IN_GROUP, subject="20003", text="喜欢下雨", time=START))
        save_gloss(connection, chat.id, Gloss(MARKER, Kind.SLANG, NICKNAME, {2: "1"}))
        charge(connection, Account("2026-09-21", "reply", f"{BOT}/{MEMBER}", MEMBER), Amounts(requests=3))
        record_exposure(connection, exposure_to_member(chat))
        settle(connection, "turn", Outcome.FOLLOW_UP)
        add_opt_out(connection, OptOut(ALT, "1", START))
    (folder := workspace.home.portraits / BOT).mkdir(parents=True)
    for user, text in ((MEMBER, MARKER), (FRIEND, MARKER), ("20003", "喜欢下雨")):
        (folder / f"{user}.md").write_text(text, encoding="utf-8")


def rows_of(workspace, table):
    with workspace.store.read() as connection:
        return connection.execute(select(table)).all()


def texts(workspace):
    return {row.text for row in rows_of(workspace, messages)}


def tables_naming(workspace, secrets=SECRETS):
    dumps = {table.name: repr(rows_of(workspace, table)) for table in metadata.sorted_tables}
    return {name for name, dump in dumps.items() if any(secret in dump for secret in secrets)}


def files_naming(home, secrets=SECRETS):
    """Closing a database file drops this process's locks on it, so call this last."""
    forms = [form for secret in secrets for form in (secret.encode(), secret.encode("unicode_escape"))]
    found = set()
    for path in filter(lambda path: path.is_file(), home.root.rglob("*")):
        content = path.read_bytes()
        if path.suffix == ".parquet":
            content = repr(pyarrow.parquet.read_table(io.BytesIO(content)).to_pylist()).encode()
        if any(form in content + path.name.encode() for form in forms):
            found.add(path.name)
    return found
