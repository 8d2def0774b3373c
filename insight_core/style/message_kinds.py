"""What sort of message it is, whatever it is about. The cues are model-written."""

import re
from enum import StrEnum

from insight_core.base.text import CHINESE, fold


class MessageKind(StrEnum):
    COURTESY = "courtesy"  # greetings, farewells and thanks
    QUESTION = "question"
    COMPLAINT = "complaint"
    JOKE = "joke"
    NEWS = "news"
    REMARK = "remark"


_LONGEST = 120  # characters read
# The first that fits wins, so "怎么又要加班" complains and "几点开会 XD" asks.
_CUES = (
    (
        MessageKind.COURTESY,
        rf"^(?:大家|各位|群友们)?(?:[早午晚]安|[早晚]上好|早[啊呀]?(?![{CHINESE}])|你好(?![{CHINESE}])|拜拜|再见)"
        r"|^大家好|谢谢|感谢|多谢|\b(?:hi|hello|good (?:morning|night)|bye|thanks|thank you|thx)\b",
    ),
    (MessageKind.COMPLAINT, r"怎么又|怎么还|凭什么|有完没完"),
    (
        MessageKind.QUESTION,
        rf"\?(?![a-z_]+=)|吗|(?<![这那多什怎要])么(?![{CHINESE}])|请问|求助|怎[么样]|咋|如何|为[什啥何]|多少|几[点号]"
        rf"|(?<![没有])(?:什么|[啥哪谁])(?![都也的怕])|([{CHINESE}])[不没]\1|有人"
        r"|^(?:why|how|what|where|who|which|any(?:one|body)|(?:do|does|did|is|are|can) (?:you|i|it|there))\b",
    ),
    (
        MessageKind.COMPLAINT,
        r"(?<!积)累(?![积计])|烦|[好太真]困|[困气饿冷热疼吵]死|难[受过绷]|痛苦|头[疼痛]|崩溃|无语|离谱|恶心|垃圾|讨厌|倒霉"
        r"|惨|坑|糟|可惜|失望|受不了|不想|加班|失眠|太[难贵慢差]|好[难贵慢差]|[挂坏炸歪砸输]了|没过|唉|呜呜|哭|囧|[😭😢😩😡]"
        r"|\b(?:orz|qq|qaq|ugh|tired|hate|annoy\w+|sucks|broken|fail(?:s|ed|ing)|stuck)\b|:\(",
    ),
    (
        MessageKind.JOKE,
        r"哈哈|嘿嘿|笑死|好笑|搞笑|乐了|绷不住|蚌埠住|狗头|滑稽|[😂🤣😆]|\([误逃笑雾]?\)?$|草(?![\w])"
        r"|(?<![a-z0-9])(?:x+d+|h{3,}|w{3,}(?!\.)|23{2,}|lo+l|lmf?ao|(?:ha){2,}|doge)(?![a-z0-9])",
    ),
    (
        MessageKind.NEWS,
        r"终于|总算|刚刚?[才把在]?|听说|据说|新闻|消息|官宣|宣布|公告|发布|上线|更新|发售|开播|成功|搞定"
        r"|(?:[完到好出过来中]|毕业|工资|放假)[了啦]|\b(?:finally|just|released|announced|news)\b",
    ),
)
_PATTERNS = [(kind, re.compile(cues)) for kind, cues in _CUES]


def kind_of(text: str) -> MessageKind:
    folded = fold(text[:_LONGEST])
    return next((kind for kind, cues in _PATTERNS if cues.search(folded)), MessageKind.REMARK)
