"""Model-written lists of words that settle the matter, whatever the act model makes of the rest."""

import re

from insight_core.style.local.acts import Act

_YOU_ARE = r"\b(?:you|u|ur|your|you're|youre|he|he's|she|she's|they|they're)\b[a-z' ]{0,20}?"
_ENGLISH = {
    Act.INSULT: (
        r"\b(?:idiot|moron|retard|imbecile|loser|asshole|dumbass|jackass|bitch|bastard|jerk|cunt|scum|fag|nigg"
        r"|whore|slut|douche|kys\b|kill yourself|go die|(?:your|ur|yo) (?:mom|mum|mama|mother)\b)"
        rf"|{_YOU_ARE}\b(?:stupid|dumb|suck|useless|pathetic|ugly|fat|trash|garbage|fool|clown|terrible|awful"
        r"|hopeless|clueless|worthless|annoying|worst|lame|liar|so bad|bad at|a joke|a failure)s?\b"
    ),
    Act.CONFRONTATION: (
        r"\b(?:shut (?:up|it|your)|stfu|gtfo|(?:screw|hate|damn|kill|hurt) (?:you|u)\b|(?:piss|back|buzz) off"
        r"|f[u*]+ck (?:off|you|u)\b|go to hell|go away|get lost|get a life|own business|how dare|wrong with you"
        r"|(?:nobody|no one|who) (?:asked|likes you|wants you)|leave me alone|grow up\b)"
    ),
    Act.MOCKERY: r"\b(?:rtfm|lmgtfy|noob|n00b|skill issue|cry more|git gud|boomer|(?:nobody|no one|who) cares)",
}
_CHINESE = {
    Act.INSULT: (
        r"[傻煞沙][逼比笔币b叉子瓜]|智障|弱智|脑残|脑瘫|白痴|蠢|废物|贱|婊|畜生|人渣|杂种|混蛋|王八|狗东西|神经病|去死"
        r"|有病|有毛病|不要脸|丑八怪|[没长带]脑子|脑子(?:进水|有|被)|你妈|尼玛|死全家|(?<![a-z])(?:sb|nmsl|cnm)(?![a-z])"
        r"|[你他她].{0,5}(?:傻|笨|丑|猪|垃圾|恶心|没用|智商|难看)"
    ),
    Act.CONFRONTATION: (
        r"闭嘴|住口|(?<![打翻摇滚])滚(?![动烫轮筒瓜滚])|给[爷我]爬|^爬\W*$|屁事|放屁|[懂算]个屁|关你|少管|算老几|算什么东西"
        r"|[逼哔]{2}|少废话|找[打死抽]|[弄打揍]死你|你给我等着|谁问你|没人问你|你再说一[遍句]|烦不烦|有完没完|别烦我"
    ),
    Act.MOCKERY: (
        r"就这(?:\W|$|水平|也)|[你他她]也配|就凭你|你行你上|菜就多练|[你他她].{0,3}[真好太]菜|菜[鸡狗逼]|小丑|🤡|呵呵|活该"
        r"|丢人|(?:^|[你他她])急了|大聪明|穷[鬼逼]|这都不[会懂知]|照照镜子|你懂什么|可笑|舔狗|杠精|水军"
    ),
}
_ENGLISH_PATTERNS = {act: re.compile(pattern) for act, pattern in _ENGLISH.items()}
_ALL_PATTERNS = {act: re.compile(f"{_CHINESE[act]}|{pattern}") for act, pattern in _ENGLISH.items()}

_CRUDE = re.compile(
    r"f[u*]+ck|\b(?:shit|bullshit|wtf|ass|dick|cock|porn|sex|sexy|rape|nazi|gay|suicide)\b"
    r"|[他特]妈|妈的|操你|我操|屌|鸡巴|牛逼|装逼|屎|色图|涩图|约炮|做爱|自杀|(?<![a-z])tmd?(?![a-z])"
)


def hostile_act(folded: str) -> Act | None:
    patterns = _ENGLISH_PATTERNS if folded.isascii() else _ALL_PATTERNS
    return next((act for act, pattern in patterns.items() if pattern.search(folded)), None)


def is_crude(folded: str) -> bool:
    """Aimed at nobody, but not for the operator's account to repeat."""
    return _CRUDE.search(folded) is not None
