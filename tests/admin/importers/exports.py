"""One model-written conversation, as each tool exports it."""

import csv
import io
import json
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo

from insight_core.admin.importers.formats import read_export
from insight_core.admin.importers.placing import Placement
from insight_core.admin.importers.text_files import TextFiles
from tests.support.chat import START

ZONE = ZoneInfo("Asia/Shanghai")
GROUP, TITLE, BOT = "123456", "周末爬山", "10001"
NAMES = {"20001": "小鱼", "20002": "阿青(别催", "20003": "Lin"}


class Said(NamedTuple):
    id: int
    time: int
    user: str
    text: str
    parent: int | None = None
    mention: str | None = None
    image: bool = False


TALK = [
    Said(1, START, "20001", '周六去爬山吗, 带上 "那个" [帐篷]\n八点出发'),
    Said(2, START + 9, "20002", "去！", parent=1),
    Said(3, START + 15, "20003", "哈哈"),
    Said(4, START + 15, "20003", "哈哈"),
    Said(5, START + 40, "20001", "看路线", image=True),
    Said(6, START + 70, "20002", "你开车; R&D 那辆", mention="20003"),
    Said(7, START + 95, "20003", "行 😀", parent=6),
]
SAID = {said.id: said for said in TALK}


def read(path, notes=None, encoding=None, **options):
    placement = Placement(ZONE, path.name, ([] if notes is None else notes).append, **options)
    return list(read_export(path, placement, TextFiles(encoding)))


def document(value):
    return json.dumps(value, ensure_ascii=False, indent=1)


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def local(said):
    return datetime.fromtimestamp(said.time, ZONE).strftime("%Y-%m-%d %H:%M:%S")


def rendered(said, image="[图片]"):
    return (f"@{NAMES[said.mention]} " if said.mention else "") + said.text + image * said.image


def cq(said):
    text = said.text.replace("&", "&amp;").replace("[", "&#91;").replace("]", "&#93;")
    at = f"[CQ:at,qq={said.mention}] " if said.mention else ""
    return (
        (f"[CQ:reply,id={said.parent}]" if said.parent else "") + at + text + "[CQ:image,file=a]" * said.image
    )


def row(said):
    return {
        "bot_id": BOT,
        "group_id": GROUP,
        "user_id": said.user,
        "sender_name": NAMES[said.user],
        "message_id": str(said.id),
        "reply_to_message_id": said.parent and str(said.parent),
        "time": said.time,
        "plain_text": said.text,
        "raw_message": cq(said),
    }


def table(talk, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, row(TALK[0]), lineterminator="\n", **dialect)
    writer.writeheader()
    writer.writerows(row(said) | {"time": local(said)} for said in talk)
    return text.getvalue()


def event(said):
    return {
        "post_type": "message",
        "message_type": "group",
        "self_id": int(BOT),
        "group_id": int(GROUP),
        "user_id": int(said.user),
        "message_id": -said.id,
        "time": said.time,
        "sender": {"nickname": NAMES[said.user]},
        "message": cq(said._replace(parent=said.parent and -said.parent)),
    }


def qq_message(said, version="current"):
    parent = SAID.get(said.parent)
    reply = parent and {"referencedMessageId": str(7 * 10**18 + parent.id), "content": parent.text}
    at = said.mention and {"uid": f"u_{said.mention}", "uin": said.mention, "name": NAMES[said.mention]}
    if version == "current":
        whole, own = "[回复消息]" * bool(parent) + rendered(said, "[图片:a.png]"), said.text
    else:
        quote = f"[回复 {NAMES[parent.user]}: {parent.text}]\n" if parent else ""
        whole = own = quote + rendered(said, "[图片: a[1].png]")
    id_ = str(7 * 10**18 + said.id)
    sender = {"uid": f"u_{said.user}", "uin": said.user, "name": NAMES[said.user]}
    if version == "v4":
        content = {"text": whole, "reply": reply, "mentions": [at] if at else []}
        time = datetime.fromtimestamp(said.time, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")
        return {"messageId": id_, "messageType": 2, "timestamp": time, "sender": sender, "content": content}
    parts = {"reply": reply, "at": at, "text": {"text": own}, "image": said.image and {"filename": "a.png"}}
    content = {
        "text": whole,
        "elements": [{"type": kind, "data": data} for kind, data in parts.items() if data],
    }
    return {"id": id_, "timestamp": said.time * 1000, "sender": sender, "type": "type_1", "content": content}


def qq_header(**chat):
    chat = {"name": TITLE, "type": "group", "selfUin": "20001", "peerUid": GROUP} | chat
    return {"metadata": {"name": "QQChatExporter V5"}, "chatInfo": chat}


def qq_export(talk, version):
    return document(qq_header() | {"messages": [qq_message(said, version) for said in talk]})


def qq_text(talk, folder="我的群聊", title=TITLE, who="【活跃】{name}({user})"):
    rule = "=" * 64
    top = "消息记录（此消息记录为文本格式，不支持重新导入）\n\n"
    top += f"{rule}\n消息分组:{folder}\n{rule}\n消息对象:{title}\n{rule}\n\n"
    return top + "".join(
        f"{local(said)} {who.format(name=NAMES[said.user], user=said.user)}\n{rendered(said)}\n\n"
        for said in talk
    )


def telegram_message(said):
    at = said.mention and {"type": "mention_name", "text": NAMES[said.mention], "user_id": int(said.mention)}
    optional = {"reply_to_message_id": said.parent, "photo": said.image and "photos/a.jpg"}
    return {
        "id": said.id,
        "type": "message",
        "date": local(said).replace(" ", "T"),
        "date_unixtime": str(said.time),
        "from": NAMES[said.user],
        "from_id": f"user{said.user}",
        "text": [at, f" {said.text}"] if at else said.text,
    } | {key: value for key, value in optional.items() if value}


def telegram_chat(talk, **chat):
    messages = list(map(telegram_message, talk))
    return {"name": TITLE, "type": "private_supergroup", "id": int(GROUP), "messages": messages} | chat


def chatlab_message(said):
    return {
        "sender": said.user,
        "accountName": NAMES[said.user],
        "timestamp": said.time,
        "type": 1 if said.image else 25 if said.parent else 0,
        "content": rendered(said),
        "platformMessageId": f"m{said.id}",
        "replyToMessageId": said.parent and f"m{said.parent}",
    }


def chatlab_header(**meta):
    return {
        "chatlab": {"version": "0.0.2"},
        "meta": {"name": TITLE, "type": "group", "groupId": GROUP} | meta,
    }


def chatlab_lines(talk, **meta):
    members = [{"_type": "member", "platformId": user} for user in sorted({said.user for said in talk})]
    messages = [{"_type": "message"} | chatlab_message(said) for said in talk]
    return "# a comment\n" + lines([{"_type": "header"} | chatlab_header(**meta), *members, *messages])


DOCUMENTS = {
    "qq-v4": partial(qq_export, version="v4"),
    "qq-v5": partial(qq_export, version="v5"),
    "qq-current": partial(qq_export, version="current"),
    "telegram": lambda talk: document(telegram_chat(talk)),
    "telegram-account": lambda talk: document({"about": "", "chats": {"list": [telegram_chat(talk)]}}),
    "chatlab": lambda talk: document(chatlab_header() | {"messages": list(map(chatlab_message, talk))}),
}
FORMATS = DOCUMENTS | {
    "native": lambda talk: lines(map(row, talk)),
    "csv": table,
    "onebot": lambda talk: lines(map(event, talk)),
    "qq-text": qq_text,
    "chatlab-lines": chatlab_lines,
}
