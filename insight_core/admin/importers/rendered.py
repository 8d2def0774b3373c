"""Text that an exporter has rendered for people to read, back into OneBot segments."""

import re

from insight_core.base.messages.event_fields import Fields

_KINDS = {
    "image": ("图片", "闪照"),
    "face": ("表情", "动画表情", "商城表情", "超级表情"),
    "record": ("语音", "视频", "文件", "位置", "媒体", "QQ红包"),
    "json": ("合并转发", "转发消息", "聊天记录", "卡片消息", "JSON消息", "分享", "小程序"),
}
_KIND_OF = {label: kind for kind, labels in _KINDS.items() for label in labels}
# File names have brackets of their own.
_PLACEHOLDER = re.compile(rf"\[({'|'.join(_KIND_OF)})(?:[:：\s\d](?:[^\[\]\n]|\[[^\[\]\n]*\]){{0,300}})?\]")
_QUOTE_OPENING = re.compile(r"\[回复 [^\n]{0,200}?: ")
_BARE_QUOTE = "[回复消息]"
_ACCOUNT = re.compile(r"(?P<name>.*)(?:\((?P<number>\d+)\)|<(?P<email>[^<>@\s]+@[^<>\s]+)>)")


def segment(kind: str, **data: str) -> Fields:
    return {"type": kind, "data": data}


def rendered_segments(text: str) -> list[Fields]:
    segments = []
    position = 0
    for placeholder in _PLACEHOLDER.finditer(text):
        kind = _KIND_OF[placeholder[1]]
        if kind == "json":  # what follows is the card's wording, or other people's
            return [segment(kind)]
        segments += [segment("text", text=text[position : placeholder.start()]), segment(kind)]
        position = placeholder.end()
    return [*segments, segment("text", text=text[position:])]


def name_and_account(sender: str) -> tuple[str, str]:
    """Of "小林(100001)" or "阿青<qing@example.com>". A bare name has an empty account."""
    found = _ACCOUNT.fullmatch(sender)
    return (found["name"], found["number"] or found["email"]) if found else (sender, "")


def without_quote(text: str, quoted: str = "") -> str:
    """Drop a leading "[回复 NAME: QUOTED]". If its end is in doubt, drop too much rather than too little."""
    opening = _QUOTE_OPENING.match(text)
    if opening is None:
        return text.removeprefix(_BARE_QUOTE)
    rest = text[opening.end() :].replace("\r\n", "\n")
    ends = [f"{quoted}]"] if quoted else []
    for end in (*ends, "]\n", "]"):
        if end in rest:
            return rest.partition(end)[2] if end in ends else rest.rpartition(end)[2]
    return ""
