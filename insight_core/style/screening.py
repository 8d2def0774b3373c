"""Drops the pairs that could teach nothing, before they cost anything."""

import re
from enum import StrEnum
from functools import lru_cache

from insight_core.base.safety import Hazard, SafetyFilter
from insight_core.base.text import CHINESE, PLACEHOLDER, RECENT_TEXTS, fold, squeeze


class Drop(StrEnum):
    EMPTY = "empty"  # nothing but a name
    MEDIA_ONLY = "media_only"
    TOO_LONG = "too_long"
    COMMAND = "command"
    BOT_TEXT = "bot_text"  # menus, welcomes and error lines
    ECHO = "echo"


_COMMAND = re.compile(
    # "/o/", ".o." and "!!" are faces, not commands.
    rf"[/!#.$%][a-z](?:[a-z0-9 ]|$)|[/#][{CHINESE}]|[!.][{CHINESE}]{{2,4}}(?: |$)"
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
_MENU_ITEM = re.compile(rf"(?:^| )(?:\d[.、)] ?[^\d\s]|/[a-z{CHINESE}]{{2}})")
_FEWEST_MENU_ITEMS = 3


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
        safety.learning_hazard(reply)
        or safety.learning_hazard(trigger)
        or _not_chat(answered)
        or _not_chat(said)
        or (Drop.ECHO if _is_echo(said, answered) else None)
    )


def not_chat(text: str) -> Drop | None:
    """Whether it is a command, or what a bot would write."""
    return _not_chat(_without_media(text))


def _without_media(text: str) -> str:
    return PLACEHOLDER.sub("", fold(text)).strip()  # in this order, the folded text is mostly cached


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
    words = squeeze(answered)
    if not words:
        return said == answered
    return words[0] in said and words == squeeze(said)
