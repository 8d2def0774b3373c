"""Made-up chat, and shortcuts for storing and sweeping it."""

import json
from itertools import product

from insight_core.admin.erasure.upkeep import try_deletions
from insight_core.base.messages.matching import Source
from insight_core.base.messages.model import RawMessage
from insight_core.db.chats import all_groups, get_group
from insight_core.db.recording import record
from insight_core.pipeline.options import SweepOptions
from insight_core.pipeline.planning import due_for_sweep
from insight_core.pipeline.run import Sweep

BOT = "10001"
START = 1_790_000_000

_THINGS = ["火锅", "加班", "下雨", "考试", "游戏", "电影", "跑步", "奶茶", "搬家", "失眠", "旅游", "做饭"]
_MOODS = ["好累", "真开心", "有点烦", "太难了", "还不错", "很无聊", "好紧张", "挺意外"]
_OPENINGS = ["今天", "昨天", "周末", "最近", "刚才"]
_ANSWERS = ["辛苦了", "慢慢来", "真不错", "我也是", "别担心", "早点休息", "下次一起", "确实如此", "加油呀"]
TRIGGERS = [f"{opening}{thing}{mood}" for opening, mood, thing in product(_OPENINGS, _MOODS, _THINGS)]


def raw_message(text, *, group="1", user="20001", at=0, id=None, quote=None, bot=BOT, **more):
    """`at` is in seconds from START."""
    message_id = str(at if id is None else id)
    quote_id = None if quote is None else str(quote)
    return RawMessage(
        bot, group, message_id, START + at, user, f"member{user}", text, quote_id=quote_id, **more
    )


def exchanges(count, *, group="1", first=0, people=12):
    """Exactly `count` pairs, all different: a trigger and a reply that quotes it."""
    seen = []
    for number in range(first, first + count):
        at = number * 600
        asker, answerer = (str(20001 + (number + turn) % people) for turn in (0, 1))
        reply = _ANSWERS[number % len(_ANSWERS)] + "哦" * (number // len(TRIGGERS))
        # The trigger quotes an image, so that it is never inferred to answer the exchange before it.
        seen += [
            raw_message("[图片]", group=group, user=asker, at=at),
            raw_message(TRIGGERS[number % len(TRIGGERS)], group=group, user=asker, at=at + 1, quote=at),
            raw_message(reply, group=group, user=answerer, at=at + 5, quote=at + 1),
        ]
    return seen


def store(workspace, raw_messages, *, live=False):
    return len(record(workspace.store, workspace.settings, raw_messages, Source(is_live=live)))


def write_jsonl(path, raw_messages):
    rows = (
        {
            "bot_id": each.bot_id,
            "group_id": each.group_id,
            "user_id": each.user_id,
            "sender_name": each.sender_name,
            "message_id": each.message_id,
            "reply_to_message_id": each.quote_id,
            "time": each.time,
            "plain_text": each.text,
        }
        for each in raw_messages
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def group(workspace, group_id="1"):
    with workspace.store.read() as connection:
        return get_group(connection, group_id)


def sweep(workspace, *, everything=False, **options):
    """What `insight sweep` does, without Dagster. Returns the finished Sweep and its outcomes."""
    options = SweepOptions(**{"send_partial": True, **options})
    with workspace.store.read() as connection:
        chats = all_groups(connection) if everything else due_for_sweep(workspace, options)
    if options.is_whole:
        try_deletions(workspace)
    run = Sweep(workspace, workspace.gate() if workspace.settings.llm.configured else None, options)
    return run, list(run.run(chats))
