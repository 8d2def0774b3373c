"""Reading why a call failed. A retcode does not say: NapCat and LLOneBot give 1200 for any exception.

The words are QQ's or the implementation's own, and follow no standard. They may repeat the message, so
they are classified and dropped.
"""

import re

from chat_runtime.platforms.base import Cause
from insight_core.base.messages.event_fields import Fields

_LONGEST_READ = 4000
_TIMED_OUT = re.compile(r"time[d _-]*out|超时", re.IGNORECASE)
# The first that fits counts, so a message that guesses at several causes stops the least.
_WORDS = {
    Cause.MUTED: r"禁言|(?:禁止|不允许|无法|不能)发言|(?<![a-z])muted?(?![a-z])|shut.?up"
    r"|(?:banned|forbidden|not allowed) (?:from|to) (?:speak|talk)",
    Cause.NOT_IN_GROUP: r"移出|踢出|退出.?群|解散|不在.{0,2}群|不是.{0,2}群成员|群.?不存在"
    r"|(?:kicked|removed)(?: out)? (?:from|of) (?:\w+ )?group|group.not.(?:found|exist)"
    r"|(?:not|no longer) (?:in|a member of) (?:\w+ )?group|not a group member",
    Cause.TEMPORARY_SESSION: r"临时会话|temp(?:orary)?.(?:session|chat)",
    Cause.NOT_FRIEND: r"好友|拉黑|拒收|friend",
    Cause.RATE_LIMITED: r"每分钟|频繁|频率|rate.?limit|too (?:frequent|fast|many)|slow.?mode",
    Cause.RISK_CONTROL: r"风控|冻结|封禁|[账帐]号.{0,6}(?:风险|异常|限制|受限)|risk.?control"
    r"|account.{0,12}(?:risk|frozen|banned|restricted|suspended)",
    Cause.OFFLINE: r"[离掉下]线|不在线|未登录|登录.?(?:失效|过期)|offline|not (?:online|logged)|logged out",
}
_PATTERNS = {cause: re.compile(words, re.IGNORECASE) for cause, words in _WORDS.items()}


def explanation_in(response: Fields) -> str:
    """go-cqhttp uses `msg` and `wording`; the others `message`."""
    found = (response.get(name) for name in ("message", "wording", "msg"))
    return " ".join(each[:_LONGEST_READ] for each in found if isinstance(each, str)).strip()


def cause_in(explanation: str) -> Cause | None:
    return next((cause for cause, pattern in _PATTERNS.items() if pattern.search(explanation)), None)


def is_timeout(explanation: str) -> bool:
    return _TIMED_OUT.search(explanation) is not None
