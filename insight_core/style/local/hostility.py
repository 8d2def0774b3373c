"""Model-written lists of words that settle the matter, whatever the act model makes of the rest."""

import re
from collections.abc import Iterable

from insight_core.base.text import CHINESE
from insight_core.style.local.acts import HOSTILE_ACTS, Act

_YOU_ARE = r"\b(?:you|u|ur|your|you're|youre|he|he's|she|she's|they|they're)\b[a-z' ]{0,20}?"
_ENGLISH = {
    Act.INSULT: (
        r"\b(?:idiot|moron|retard|imbecile|loser|asshole|dumbass|jackass|bitch|bastard|jerk|cunt"
        r"|scum|fag|nigg|whore|slut|douche|kys\b|kill yourself|go die"
        r"|(?:your|ur|yo) (?:mom|mum|mama|mother)\b)"
        rf"|{_YOU_ARE}\b(?:stupid|dumb|suck|useless|pathetic|ugly|fat|trash|garbage|fool|clown"
        r"|terrible|awful|hopeless|clueless|worthless|annoying|worst|lame|liar"
        r"|so bad|bad at|a joke|a failure)s?\b"
    ),
    Act.CONFRONTATION: (
        r"\b(?:shut (?:up|it|your)|stfu|gtfo|(?:screw|hate|damn|kill|hurt) (?:you|u)\b|(?:piss|back|buzz) off"
        r"|f[u*]+ck (?:off|you|u)\b|go to hell|go away|get lost|get a life"
        r"|own business|how dare|wrong with you"
        r"|(?:nobody|no one|who) (?:likes|wants|asked) (?:you|u|for your)\b|(?:nobody|no one) asked"
        r"|leave me alone|grow up\b)"
        r"|(?:^|[.,!?] ?|\b(?:but|and|ok|lol|lmao|bro) )who asked\b(?! (?:about|for|me|this|that|the)\b)"
    ),
    Act.MOCKERY: r"\b(?:rtfm|lmgtfy|noob|n00b|skill issue|cry more|git gud|boomer|(?:nobody|who) cares)",
}
_CHINESE = {
    Act.INSULT: (
        r"[傻煞沙][逼比笔币b叉子瓜]|智障|弱智|脑残|脑瘫|白痴|蠢|废物|贱|婊|畜生|人渣|杂种|混蛋|王八"
        r"|狗东西|神经病|去死|有病|有毛病|不要脸|丑八怪|[没长带]脑子|脑子(?:进水|有|被)|你妈|尼玛|死全家"
        r"|(?<![a-z])(?:sb|nmsl|cnm)(?![a-z])|[你他她].{0,5}(?:傻|笨|丑|猪|垃圾|恶心|没用|智商|难看|瞎)"
    ),
    Act.CONFRONTATION: (
        r"闭嘴|住口|(?<![打翻摇滚回])滚(?![动烫轮筒瓜滚])|给[爷我]爬|^爬\W*$|屁事|放屁|[懂算]个屁"
        r"|关你|少管|算老几|算什么东西|[逼哔]{2}|少废话|找[打死抽]|[弄打揍]死你|你给我等着|谁问你|没人问你"
        r"|你再说一[遍句]|烦不烦|有完没完|别烦我"
    ),
    Act.MOCKERY: (
        r"就这(?:\W|$|水平|也)|[你他她]也配|就凭你|你行你上|菜就|[你他她].{0,3}[真好太]菜|菜[鸡狗逼]"
        r"|小丑|🤡|呵呵|活该|丢人|(?:^|[你他她])急了|大聪明|穷[鬼逼]|这都不[会懂知]|照照镜子|你懂什么"
        r"|可笑|舔狗|杠精|水军"
    ),
}
_ENGLISH_PATTERNS = {act: re.compile(pattern) for act, pattern in _ENGLISH.items()}
_ALL_PATTERNS = {act: re.compile(f"{_CHINESE[act]}|{pattern}") for act, pattern in _ENGLISH.items()}

_GAP_IN_WORD = re.compile(rf"(?<=\b[{CHINESE}])[ .*_-]+(?=[{CHINESE}])")  # as in "傻 逼"

_CRUDE = re.compile(
    r"f[u*]+ck|\b(?:shit|bullshit|wtf|ass|dick|cock|porn|sex|sexy|rape|nazi|gay|suicide)\b"
    r"|:(?:fu|middle_finger|gun|knife|poop|hankey):|[🖕🔫🔪💩]"
    r"|[他特]妈|妈的|操你|我操|屌|鸡巴|牛逼|装逼|屎|色图|涩图|约炮|做爱|自杀|(?<![a-z])tmd?(?![a-z])"
)

_SOUR_WORD = re.compile(
    r"\b(?:stupid|dumb|fool|crap|waste|wasting|blind|dead|die|kill|hate|sick|suck|ugly|useless|trash|garbage"
    r"|nonsense|pathetic|ridiculous|annoy|disgust|lame|liar|lying|shame|nobody|no one|bother|bite|cry|creep"
    r"|quit|worst|terrible|awful|horrible|joke|drunk|insane)"
    r"|烦|讨厌|恶心|垃圾|傻|笨|丑|脑子|脸|屁|鬼|玩意|欠|毛病|智商|小学|没救|拉倒|沾边|一边|凉快|本事|资格"
    r"|教养|素质|闲得|多嘴|废话|胡说|瞎|狗(?![狗子粮头])|猪|吵|骂|没人|活得"
    r"|(?<![安实服包换套])装(?![备好上了修])|(?<![搭分适标])配(?![平队合置音对套色])"
)
# Not where the listener is only helped, asked or agreed with.
_YOU = re.compile(
    r"\b(?:you|u|ur|your|youre|yours|yourself)\b"
    r"|(?<![帮陪])(?<![寄发传送]给)(?<!以为)[你您](?!别说|说[得的]对|试试|觉得呢|说呢|呢|懂的|发现了)"
)
_I = re.compile(r"\b(?:i|im|my)\b|我")
_ORDER = re.compile(
    r"(?:^|[,.!] ?)(?:(?:just|please|pls|oh|now) )?(?:stop|go|get|leave|keep|don'?t|learn|grow)\b"
    r"|(?:^|\W)(?:别|少|不要|给我|快点|赶紧)"
)
_RHETORICAL = re.compile(
    r"\b(?:even|ever|always|seriously|kidding|really|think you|can'?t|don'?t|are (?:you|u) \w+\W*$)"
    r"|不|没|算|这样|这种|凭|以为|谁|也|懂|会"
)
_FAULT = re.compile(
    r"\b(?:never|(?<!went )(?<!'s )wrong|(?<!not )bad|worse|mess|broke|ruined|failed"
    r"|as usual|genius|smart|supposed|cringe|weak|poor)\b"
    r"|不[懂起了配如行]|[都也还就][^,]?不[到会]|好意思|[又还].{1,6}了$|[弱菜烂砸蠢笨丢穷]|差(?!不多)"
    r"|水平|文化|可怕|远点|多余|人话|怪不得|难怪"
)
_SUGGESTION = re.compile(r"(?:吧|算了|得了)\W*$")
_KIND_ACTS = frozenset({Act.COMFORT, Act.THANKS, Act.APOLOGY, Act.GREETING, Act.PRAISE, Act.AGREEMENT})


def may_offend(act: Act, folded: str) -> bool:
    """Whether a line could be a put-down made of ordinary words, which no list can enumerate.

    It errs towards yes: a remark about the listener, or an order, passes only as a clearly kind act.
    """
    at_listener = _YOU.search(folded) is not None
    about_self = _I.search(folded) is not None and not at_listener
    if not about_self and _SOUR_WORD.search(folded):
        return True
    if not about_self and act not in (Act.COMFORT, Act.APOLOGY) and _FAULT.search(folded):
        return True
    if act in _KIND_ACTS:
        return False
    if act is Act.QUESTION:
        return at_listener and _RHETORICAL.search(folded) is not None
    return at_listener or _ORDER.search(folded) is not None


def may_hide_offence(act: Act, clauses: Iterable[tuple[Act, str]]) -> bool:
    """A kind clause vouches only for itself: each of the others must pass as the act that it is."""
    return act in _KIND_ACTS and any(
        own not in _KIND_ACTS
        and (own in HOSTILE_ACTS or may_offend(own, clause) or _SUGGESTION.search(clause))
        for own, clause in clauses
    )


def hostile_act(folded: str) -> Act | None:
    patterns = _ENGLISH_PATTERNS
    if not folded.isascii():
        patterns, folded = _ALL_PATTERNS, _GAP_IN_WORD.sub("", folded)
    return next((act for act, pattern in patterns.items() if pattern.search(folded)), None)


def is_crude(folded: str) -> bool:
    """Aimed at nobody, but not for the operator's account to repeat."""
    return _CRUDE.search(folded) is not None
