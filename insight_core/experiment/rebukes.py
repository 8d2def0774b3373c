"""Telling a clear rebuke from talk that only uses the same words.

A rebuke has to fill a clause: "别回" is one, and "别回家太晚" is not.
"""

import re
from enum import IntEnum

from insight_core.base.text import fold


class Rebuke(IntEnum):
    """By how surely its words alone point at a bot's reply."""

    NONE = 0
    OF_ANYONE = 1  # "闭嘴"
    OF_AN_ANSWER = 2  # "答非所问"
    OF_A_BOT = 3  # "人工智障"


_LONGEST = 200  # a longer message is a paste or a story
_CLAUSE_BREAK = re.compile(r"[^\w\s']+|(?<=[\u4e00-\u9fff])\s+|\s+(?=[\u4e00-\u9fff])|\n")
_ADDRESS = re.compile(r"@\S+|\[[^\]]*\]")  # and placeholders for media
_BOT = r"(?:机器人|机器|bot|ai)"
_NAMES_A_BOT = re.compile(rf"(?<![a-z]){_BOT}(?![a-z])")
_LEAD = (
    rf"(?:你|这个?|那个?|{_BOT}|能不能|可以|给我|求你|请|快点?|赶紧|还是"
    r"|真的?|是|简直|完全|根本|又|在|也|太|好"
    r"|(?:please|pls|just|oh|ok|okay|hey|dude|you|you're|that's|that|this|is|are|so|bot) ){0,6}"
)
_TAIL = rf"(?:[了啦吧啊呀呢嘛哦吗你]|好吗|好不好|行吗|行不行| ?{_BOT}| (?:please|pls|already|now|lol)){{0,4}}"
_PHRASES = {
    Rebuke.OF_A_BOT: [
        "人工智障",
        rf"(?:什么)?(?:破|傻|蠢|笨|烂|垃圾|智障|弱智|傻逼|sb) ?{_BOT}",
        rf"{_BOT}(?:真|好|太)(?:傻|蠢|笨|烦|吵)",
        r"(?:a )?(?:bad|stupid|dumb|useless|annoying) (?:ro)?bot",
    ],
    Rebuke.OF_AN_ANSWER: [
        "(?:别|不要|不许|不准)再?[乱瞎]?(?:回复?|接话|插嘴|插话)我?",
        "答非所问|文不对题|[牛驴][头唇]不对马嘴|已读乱回|[乱瞎]回复?(?:什么|啥)?",
        "(?:没人?|谁)在?(?:问|叫)你",
        r"(?:stop|quit) (?:replying|responding|answering)(?: to me)?",
        r"(?:don't|dont|do not) (?:reply|respond)(?: to me)?",
        r"(?:that's |thats )?not what i (?:asked|meant)|(?:nobody|no one|who) asked(?: you)?",
        r"(?:didn't|didnt|doesn't) answer (?:my|the) question|wrong answer|irrelevant",
    ],
    Rebuke.OF_ANYONE: [
        "闭嘴|住口|滚开?|滚蛋|烦死|吵死|烦不烦|胡说八道|胡言乱语|莫名其妙|说人话",
        "(?:别|不要)再?(?:说话|吵|刷屏|乱说|瞎说|胡说)",
        r"shut up|shut the \w+ up|stfu|be quiet|go away|stop talking|stop spamming|nonsense|makes? no sense",
    ],
}
_CLAUSES = {
    kind: re.compile(f"{_LEAD}(?:(?:{'|'.join(phrases)}){_TAIL}){{1,3}}")
    for kind, phrases in _PHRASES.items()
}


def rebuke_in(text: str, bot_names: tuple[str, ...] = ()) -> Rebuke:
    if len(text) > _LONGEST:
        return Rebuke.NONE
    words = fold(text).replace("\u2019", "'")
    for name in bot_names:
        words = re.sub(rf"@?(?<![a-z]){re.escape(fold(name))}(?![a-z])", ",bot,", words)
    clauses = [clause.strip() for clause in _CLAUSE_BREAK.split(_ADDRESS.sub(",", words))]
    for kind, pattern in _CLAUSES.items():
        if found := [clause for clause in clauses if pattern.fullmatch(clause)]:
            called = any(map(_NAMES_A_BOT.fullmatch, clauses)) or any(map(_NAMES_A_BOT.search, found))
            return Rebuke.OF_A_BOT if called else kind
    return Rebuke.NONE
