"""Finding the commands that a prompt offers, and refusing those that could cost something."""

import re

from insight_core.base.safety import SafetyFilter
from insight_core.base.safety.obfuscation import unmask
from insight_core.base.text import squeeze

OPENING_MARK = "「"
OFFERING = r"(?:[发發]送|回[复覆復]|\bsend|\breply(?: with)?)[ :：]{0,2}"

_SHORTEST, _LONGEST = 2, 16
_LONGEST_PROMPT = 1000
_OFFER = re.compile(OFFERING + r"「([^「」\n]+)」", re.IGNORECASE)
# Found anywhere in a command, even inside a word: a harmless command missed costs nothing.
_RISK_WORDS = {
    "admin": "admin sudo 管理 群主 超管",
    "permission": "permission permit authoriz authoris grant 权限 授权 提权",
    "payment": "pay purchase buy recharge topup 支付 付款 付费 付钱 缴费 充值 购买 下单 提现",
    "transfer": "transfer 转账 转帐 转让 转移 转钱 汇款 打款 交易",
    "gift": "gift donate 赠 送礼 礼物 红包 打赏",
    "binding": "bind 绑",
    "login": "login logon logout signin 登录 登陆 登入 登出",
    "code": "code captcha verif 验证 码",
    "password": "password passwd pwd 口令 密钥",
    "delete": "delete remove erase 删 注销 清空 清除 销毁",
    "leave": "leave quit exit 退群 退出 离开 离群",
    "disband": "disband dissolve 解散",
    "mute": "mute 禁言",
    "kick": "kick 踢 移除 移出",
    "ban": "ban block 封禁 封号 拉黑 黑名单",
}
_RISKY = re.compile("|".join(" ".join(_RISK_WORDS.values()).split()))


def offered_commands(prompt: str) -> list[str]:
    if len(prompt) > _LONGEST_PROMPT:
        return []
    return [command.strip() for command in _OFFER.findall(prompt)]


def is_safe_command(command: str, safety: SafetyFilter) -> bool:
    return (
        _SHORTEST <= len(command) <= _LONGEST
        and not _RISKY.search(squeeze(unmask(command)))
        and safety.hazard(command) is None
    )
