"""Drops the pairs that could teach nothing, before they cost anything."""

import re
from collections.abc import Collection, Container
from enum import StrEnum
from functools import lru_cache

from insight_core.messages.text import PLACEHOLDER, RECENT_TEXTS, fold, one_line
from insight_core.safety import Hazard, SafetyFilter


class Drop(StrEnum):
    EMPTY = "empty"  # nothing but a name
    MEDIA_ONLY = "media_only"
    TOO_LONG = "too_long"
    COMMAND = "command"
    BOT_TEXT = "bot_text"  # menus, welcomes and error lines
    ECHO = "echo"


_COMMAND = re.compile(
    # "/o/", ".o." and "!!" are faces, not commands.
    r"[/!#.$%][a-z](?:[a-z0-9 ]|$)|[/#][\u3400-\u9fff]|[!.][\u3400-\u9fff]{2,4}(?: |$)"
    r"|(?:help|menu|ping|签到|打卡|菜单|帮助|功能|指令|(?:功能|指令|命令|帮助)(?:列表|菜单)|抽签|抽卡|单抽|十连"
    r"|今日(?:运势|人品|老婆)|jrrp|运势|排行榜|(?:我的|查看)(?:背包|信息|积分|状态)|每日签到)$"
    r"|(?:点歌|查询|绑定|解绑|搜图) \S"
)
# Two patterns, because a search skips quickly over text in which no alternative can begin.
_CHINESE_BOT_TEXT = re.compile(
    r"欢迎.{0,24}(?:加入本群|加入群聊|入群|进群|来到本群)|加入了群聊|撤回了一条消息|被管理员禁言"
    r"|(?:发送|回复|输入) ?[「【“\"/]|(?:功能|指令|命令|帮助)(?:列表|菜单)|可用(?:指令|命令)|用法:"
    r"|请稍后[再重]试|请求(?:超时|失败)(?:$|[,:。!])|(?:发生|未知|参数|内部)错误|错误(?:码|代码|信息)?:"
    r"|(?:签到|绑定)成功|权限不足|冷却中|(?:调用|执行|获取|解析)失败(?:$|[,:。!])"
)
_ENGLISH_BOT_TEXT = re.compile(
    r"(?:error|exception|usage|commands|fatal|warning): |traceback \(most|request (?:timed out|failed)"
    r"|please try again later|internal server error|(?:unknown|invalid) command|command not found"
    r"|has (?:joined|left|quit)\b(?: the| #| \[|$)|welcome\b.{0,30} to the (?:group|server|channel|room)"
    r"|type [/!`\"']{1,2}help|\[(?:error|warn|info)\]"
)
_ENGLISH_BOT_CUE = re.compile(r"[:\[]|please try|request |error|command|has [jlq]|welcome|help|traceback")
_MENU_ITEM = re.compile(r"(?:^| )(?:\d[.、)] ?[^\d\s]|/[a-z\u3400-\u9fff]{2})")
_FEWEST_MENU_ITEMS = 3
_NOT_WORDS = re.compile(r"[\W_]+")

# A colon that opens an emoticon, as in "@bob :+1:", is not part of the address.
_AFTER_NAME = re.compile(r"(?: ?[,，：]|:| :(?= ))? ?")
_MENTION = re.compile(rf"@[^\s@,:，：]+{_AFTER_NAME.pattern}")
_CLOSING_MENTION = re.compile(r"(?<![A-Za-z0-9])@[\w-]+([\s.!?。！？]*)$")
_CALLED_NAME = re.compile(r"([^,:，：]{1,32}?)(?: ?[,，：]|:(?![/)(])| :(?= )) ?")
_LATIN_NAME = re.compile(r"[a-z0-9_-]{3,}")
_LONGEST_NAME = 32


def screen(
    trigger: str, reply: str, safety: SafetyFilter, max_reply_length: int = 80
) -> Drop | Hazard | None:
    """Give the reason to drop a pair of spoken texts, or None to keep it."""
    if len(reply) > max_reply_length:
        return Drop.TOO_LONG
    said, answered = _without_media(trigger), _without_media(reply)
    if not said or not answered:
        return Drop.MEDIA_ONLY if trigger.strip() and reply.strip() else Drop.EMPTY
    return (
        safety.hazard(reply)
        or safety.hazard(trigger)
        or _not_chat(answered)
        or _not_chat(said)
        or (Drop.ECHO if _is_echo(said, answered) else None)
    )


def spoken_text(text: str, names: Container[str]) -> str:
    """Put the text on one line, without the addressing that it opens or ends with.

    `names` holds the casefolded nicknames recently seen in the group.
    """
    line = one_line(text)
    start = 0
    while length := _opening_address_length(line[start : start + 2 * _LONGEST_NAME], names):
        start += length
    line = line[start:]
    while "@" in line and (mention := _CLOSING_MENTION.search(line, max(0, len(line) - 2 * _LONGEST_NAME))):
        line = line[: mention.start()].rstrip(" ,，") + mention.group(1).strip()
    rest, comma, last = line.rpartition(", ")
    return (rest if comma and last.casefold() in names else line).strip()


def names_a_member(text: str, names: Collection[str]) -> bool:
    """Whether one of the casefolded nicknames stands in the text. Very short ones are taken for words."""
    lowered = text.casefold()
    if any(word in names for word in _LATIN_NAME.findall(lowered)):
        return True
    return not lowered.isascii() and any(
        len(name) > 1 and not name.isascii() for name in names if name in lowered
    )


def _opening_address_length(line: str, names: Container[str]) -> int:
    if not line.startswith("@"):
        called = _CALLED_NAME.match(line)
        return called.end() if called and called.group(1).casefold() in names else 0
    # A known name comes first: it may hold spaces, or run into the Chinese text after it.
    for end in range(min(len(line), _LONGEST_NAME + 1), 1, -1):
        if line[1:end].casefold() in names and not _splits_a_word(line, end):
            return len(line) - len(_AFTER_NAME.sub("", line[end:], count=1))
    mention = _MENTION.match(line)
    return mention.end() if mention else 0


def _splits_a_word(line: str, position: int) -> bool:
    following = line[position : position + 1]
    return following.isascii() and (following.isalnum() or following in ("_", "-"))


def _without_media(text: str) -> str:
    return fold(PLACEHOLDER.sub("", text)).strip()


@lru_cache(RECENT_TEXTS)
def _not_chat(folded: str) -> Drop | None:
    if _is_bot_text(folded):
        return Drop.BOT_TEXT
    return Drop.COMMAND if _COMMAND.match(folded) else None


def _is_bot_text(folded: str) -> bool:
    return bool(
        (not folded.isascii() and _CHINESE_BOT_TEXT.search(folded))
        or (_ENGLISH_BOT_CUE.search(folded) and _ENGLISH_BOT_TEXT.search(folded))
        or (("2" in folded or "/" in folded) and len(_MENU_ITEM.findall(folded)) >= _FEWEST_MENU_ITEMS)
    )


def _is_echo(said: str, answered: str) -> bool:
    words = _NOT_WORDS.sub("", answered)
    if not words:
        return said == answered
    return words[0] in said and words == _NOT_WORDS.sub("", said)
