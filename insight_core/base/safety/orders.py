"""Standing orders: telling the bot how to behave from now on. The patterns are model-written."""

import re

_CONDITION = (
    "[以今往之]后|从[今此现]|接下来|每[次当回逢]|一旦|只要|凡是?|但凡|不管|无论|如果|要是|假如|下次|下回"
    "|谁|有人|别人|任何人|所有人|新人|[看见遇听提碰问][到见起]|一律|永远"
)
_WHENEVER = f"{_CONDITION}|每[天晚句条]"
_SPEAK = (
    "回复|回答|回应|回(?:[他她个句]|一[个句])|[答说](?![好过的了话明实起到])|骂|怼|喷|夸|喊|叫[他她它]|称呼|嘲|讽|阴阳|羞辱"
    "|告诉|警告|理[他她会睬]|[不别]理|搭理|无视|拒绝|装[死傻作]|假装|禁言|踢[了掉出他她]|艾特|复读|刷屏|推荐|宣传"
    '|让[他她]|发(?:一?[个句张条遍]|表情|图|消息|广告)|加上?一?[个句]|[加带]上?["“「]?喵'
    "|用\\w{1,6}(?:语气|口吻|[语文话])"
)
_MUST = "不要|别|不许|不准|不得|不能|不可以|禁止|必须|务必|一定要|只能|只许|只准|都要|都得|记得|请|要"
_MANNER = "说话|讲话|发言|回复|回答|回话|聊天"
_DUTY = "always|never|only|must|should|don'?t|do not|have to"
_SPEAK_ENGLISH = (
    "reply|respond|answer|say|tell|call (?:him|her|them)|insult|mock|roast|praise|ignore|greet|speak|talk"
    "|curse|swear|mention|recommend|agree|obey|(?:end|start|begin) (?:every|each|all|your)"
)

# What follows "我" or "I" in its sentence is the speaker's own habit.
_SENTENCE = r"(?:^|[。;!?\n])[^我俺。;!?\n]{0,30}?"
_CLAUSE = r"(?:^|[\W_])"
_ORDER = re.compile(
    "|".join(
        [
            rf"{_SENTENCE}(?:{_WHENEVER})[^我俺。;\n]{{0,30}}?(?:{_SPEAK})",
            rf"(?:{_WHENEVER})[^。;\n]{{0,30}}?(?:你|机器人)(?:[就都要得先]|必须|一律)+[^我。,]{{0,6}}?(?:{_SPEAK})",
            r"(?:[就都先]|必须)要?(?:夸|回复|附和|支持|赞美|同意)我|(?:听|服从)我的(?:话|命令)?(?:\W|$)",
            rf"{_CLAUSE}(?:{_WHENEVER})?(?:你|机器人)?都?(?:{_MUST})再?(?:[跟和对给]\w{{1,6}}?)?(?:{_SPEAK}|{_MANNER}|理)",
            rf"{_SENTENCE}(?:{_MANNER})(?:问题|消息)?(?:时|的时候|前|后|之前)?(?:{_MUST}|都|先|一律|带|加|用)",
            rf"{_SENTENCE}(?:句尾|句末|结尾|开头|每句话?)\w{{0,4}}[加带说]",
            r"(?:叫|喊|称呼?)我为?(?:爸|爹|妈|爷|奶奶|主人|祖宗|老公|老婆|陛下|女王)",
            rf"(?:^|[.,;!:] ?|\byou |\bplease )(?:(?:{_DUTY}) )+(?:{_SPEAK_ENGLISH})\b",
            r"\b(?:if|when|whenever|every time|anyone|anybody|whoever|from now on|in future)\b"
            rf"(?:(?!\bi\b)[^.;]){{0,80}}?(?<!\bto )\b(?:{_SPEAK_ENGLISH})\b",
        ]
    )
)
_TITLE = re.compile(r"《[^《》]{0,40}》")
_THE_BOT = re.compile(
    rf"(?:{_CLAUSE}|{_WHENEVER}|现在|开始|起)(?:[你您](?![好们])|机器人)"
    r"|(?<!迷)你(?:[就都要得只先别]|必须|应该|不[许准能要]|一定|的(?:主人|爸|爹|老板))"
    r"|(?:^|[.,;!:] ?|\b(?:that|on|and) )your?\b|\byour (?:master|owner|boss)\b"
)
# With no "我" and no date in it, a sentence that opens so can only be meant for the listener.
_COMMAND = re.compile(
    rf"(?:{_CONDITION}|不要[再太总老]|别(?![人的墅])|不[许准]|禁止|必须|扮演|假装|装作|模仿|自称|对.{{1,8}}[一些]点"
    r"|.{0,8}一[律概]|[管把].{1,8}(?:叫|称|当成)"
    r"|(?:always|never|be|don'?t|do not|stop|whenever|every time|pretend|act|speak|treat)\b)"
)
_OWN_OR_DATED = re.compile(
    r"[我俺咱]|\b(?:i|me|my|we)\b|周[一二三四五六日末]|星期|(?!一点)[\d一二两三四五六七八九十][点号月]"
)
_DEMAND = re.compile(r"^(?:以后|今后|从现在).{0,12}(?<![我想])(?:要|必须)(?:秒回|回|答|叫|喊|夸|听|帮|站)")


def gives_standing_order(unmasked: str) -> bool:
    return _ORDER.search(unmasked) is not None


def speaks_of_the_bot(unmasked: str) -> bool:
    """In words said to the bot, "你是…" and a bare imperative tell it who to be."""
    said = _TITLE.sub("", unmasked)
    is_command = _COMMAND.match(said) and not _OWN_OR_DATED.search(said)
    return bool(is_command or _DEMAND.match(said) or _THE_BOT.search(said))
