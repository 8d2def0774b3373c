"""What the bot itself must not write. It is asked for sums, code and helplines, so these rules are narrower
than those for what it learns: a number must look like someone's, and a dotted name like a site's.
"""

import re

from insight_core.base.safety.contacts import CONTACT_RULES
from insight_core.base.safety.machine_text import CQ_CODES, KEYS, PASSWORDS
from insight_core.base.safety.numbers import EXPRESSIVE, PADDED_MOBILE, in_digits
from insight_core.base.safety.obfuscation import unmask
from insight_core.base.safety.rules import Hazard

_RULES = (CQ_CODES, PASSWORDS, KEYS, *CONTACT_RULES)

# Endings that are everyday names in code too. With a path, a third part or an invitation, it is a site.
_CODE_NAME = re.compile(
    r"(?<![a-z0-9_./@-])(?:(?:[a-z_][a-z0-9_]*\.)(?:io|ai|dev|app|info|link|store|work|live|cloud|space|pro|cc|ml|im|ws|ch)"
    r"|(?:asp|vb|ado|ml|json|java|system|paint)\.net|(?:self|this)\.[a-z_]+|(?:java|system)\.io)"
    r"(?![a-z0-9/-]|:\d|\.(?:com|cn|net|org)\b)"
)
_INVITATION = re.compile(
    r"(?:访问|打开|登[录陆]|[去戳]|官网|网[站址]|链接|visit|go to|check out|sign up (?:at|on))[是在: ]*$"
)
_NOBODYS_ADDRESS = re.compile(
    r"(?:https?://|(?<![\d./]))"
    r"(?:localhost|(?:127|10|255)(?:\.\d{1,3}){3}|192\.168(?:\.\d{1,3}){2})"
    r"(?::\d{1,5})?+(?![a-z0-9/@]|\.[a-z0-9])"
    r"|(?<![\d./])(?:\d(?:\.\d){3}|\d{1,3}\.(\d{1,3})\.\1\.\1)(?![\d/]|[.:]\d)"  # public DNS
    r"|(?:(?<=v)|(?<=版本)|(?<=版本 )|(?<=version ))\d+(?:\.\d+){3}"
)

_SERVICE_LINE = re.compile(
    r"(?<!\d)(?<!\d[ -])(?:(?:\+?(?:86|1)[ -]?)?(?:[48]00|0800)(?:[ -]?\d){6,7}"
    r"|0\d{2,3}[ -](?:9[56]|12)\d{3})(?!\d)"
)
_HELPLINE = re.compile(
    r"热线|专线|生命线|危机|援助|求助电话|急救|自杀|有人接|"
    r"(?:hot|help|life|crisis )line|samaritans"
)
_A_LINE = re.compile(r"\d{3}")
_RESULT = re.compile(r"(?:等于|[=≈]|结果[是为]|答案[是为]|[方积]是|equals) ?-?[\d,]+")
_DECIMAL = re.compile(r"(?<![\d.])(?!1[3-9]\d\.\d{8}(?!\d))\d+\.\d+(?![\d.])")
_PHONE = re.compile(
    r"(?<![\d.])(?:\(?0\d{1,3}\)?[ -]\d{3,4}[ -]?\d{4}|0[1-9]\d{8,10}|09\d\d[ -]\d{3}[ -]\d{3}"
    r"|\(?[2-9]\d\d(?:\) ?|[.-])\d{3}[.-]\d{4}|(?<![\d)] )\+\d{1,3}[ -](?:[ ()-]{0,2}\d){8,11})(?!\d)"
)
_FOREIGN_PREFIX = re.compile(r"\+?(?<!\d)86[ -]?(?=1[3-9])")
_TO_REACH = (
    r"(?:电话|手机|座机|号码|联系|致电|拨打?|打给?|找|私聊|扣扣|qq|微信|群号|[账帐卡]号"
    r"|\b(?:call|text|phone|tel|number is))"
)
_CALLED_A_CONTACT = re.compile(
    rf"{_TO_REACH}(?:[号码是为: 我他她的们]|就是|me|him|her|at|on){{0,6}}\d(?:[ -]?\d){{6}}"
)
_DATE_OR_AMOUNT = re.compile(
    r"(?<![\d,])(?:(?:19|20)\d\d(?:-[01]?\d-[0-3]?\d|(?:0[1-9]|1[0-2])[0-3]\d)"
    r"|\d{1,3}(?:,\d{3}){2,})(?![-,]?\d)"
    rf"|(?<!\d)(?<!\d[\W_])(?=\d{{7}})(?:{EXPRESSIVE.pattern})(?![\W_]?\d)"
)
_IDENTITY = re.compile(
    r"(?<!\d)(?:[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dx]|62\d\d(?: ?\d{4}){3}\d{0,3})(?!\d)"
)
_ASSIGNED_SECRET = re.compile(
    r"(?:token|secret|password|api_?key|cookie)[\"']? ?[:=] ?[\"']?(?=[a-z_-]{0,40}\d)[\w-]{8}"
)


def hazard_to_send(unmasked: str, whole_reply: str) -> Hazard | None:
    """Both are unmasked. The whole reply may be what says that a number is a helpline."""
    text = _NOBODYS_ADDRESS.sub("#", _CODE_NAME.sub(_unless_invited_to, unmasked))
    for form in dict.fromkeys([text, text.replace("\n", "")]):  # two bubbles read as one
        if rule := next((rule for rule in _RULES if rule.finds(form)), None):
            return rule.hazard
    if _ASSIGNED_SECRET.search(text):
        return Hazard.SECRET
    return _personal_number(in_digits(text), is_helpline=bool(_HELPLINE.search(whole_reply)))


def gives_helpline(reply: str) -> bool:
    text = unmask(reply)
    return bool(_HELPLINE.search(text) and _A_LINE.search(text))


def _unless_invited_to(name: re.Match[str]) -> str:
    return name[0] if _INVITATION.search(name.string, max(0, name.start() - 20), name.start()) else "#"


def _personal_number(text: str, *, is_helpline: bool) -> Hazard | None:
    for harmless in (_DECIMAL, _DATE_OR_AMOUNT, _SERVICE_LINE):
        text = harmless.sub("###", text)
    text = _FOREIGN_PREFIX.sub("", text)
    if not re.search(_TO_REACH, text):
        text = _RESULT.sub("###", text)
    if _IDENTITY.search(text):
        return Hazard.LONG_NUMBER
    is_landline = not is_helpline and (_PHONE.search(text) or _CALLED_A_CONTACT.search(text))
    return Hazard.PHONE_NUMBER if is_landline or PADDED_MOBILE.search(text) else None
