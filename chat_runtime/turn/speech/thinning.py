"""Keeping end marks, laughter, emoji, particles and forms of address to a group's rates."""

import re
from collections import Counter
from collections.abc import Sequence

from chat_runtime.turn.speech.code import LITERAL, is_code
from insight_core.base.text import CHINESE, fold, squeeze
from insight_core.style.voice.card import RAREST
from insight_core.style.voice.habits import Habits
from insight_core.style.voice.traits import ADDRESS, LAUGHS, Ending, Habit, Trait, line_traits

_MOSTLY = 0.5
_SHORTEST_REST = 2  # letters and digits. With fewer, the habit is the message.

_LAUGH = "|".join(LAUGHS[form] for form in ("哈哈", "嘿嘿", "嘻嘻", "XD", "hhh", "haha", "lmao"))
# Smiles and cheers. Any other picture may be the answer, as in "午饭吃🍜", or turn it, as in "真棒🙄".
_ORNAMENT = "(?:[😀-😇😉-😎😘-😝🤗🤣🤩🤭🥰🥳🥺✨🎉💪👍💕💖🌟❤][\ufe0f\U0001f3fb-\U0001f3ff]* ?)"
_NAMING = "[用是叫说說打发發个個的和]"  # what follows is talked about, as in "设计用XD"
_NOT_NAMED = rf"(?<!{_NAMING})(?<!{_NAMING} )(?<![Aa]dobe)(?<![Aa]dobe )"
_TONE = "啊呀哦喔噢哟喲唷"  # 吧, 呢 and 啦 carry meaning
_MARKS = "[。！!～~]*"

# What a line can lose of each habit, and still say the same.
_SPARE = {
    Habit.EMOJI: re.compile(rf"{_NOT_NAMED}(?<=[\w。！？～.!?~])[，,]? ?{_ORNAMENT}+(?={_MARKS}$)"),
    Habit.LAUGHTER: re.compile(
        rf"^(?:{_LAUGH})[，,。！!～~ ]+|(?<=[。！？]) ?(?:{_LAUGH}){_MARKS}$|(?<=[a-z]),? lol$"
        rf"|{_NOT_NAMED}(?:[，,] ?| |(?<=[了吧啦{_TONE}])|(?<=[{CHINESE}])(?<!哈)(?=哈{{3}}|[Xx]))"
        rf"(?:{_LAUGH})(?={_MARKS}$)"
    ),
    Habit.ADDRESS: re.compile(rf"^(?:{ADDRESS})[，,] ?"),
    Habit.PARTICLES: re.compile(rf"(?<=[^\W哎唉妈媽天{_TONE}]{{3}})[{_TONE}](?={_MARKS}$)"),
}
_AT_THE_END = rf"(?= ?{_ORNAMENT}*$)"
_END_MARKS = {
    Ending.STOP: re.compile(rf"(?<=[^。])。{_AT_THE_END}|(?<=[a-z]{{2}})\.{_AT_THE_END}"),
    # Not the factorial's, nor a macro's.
    Ending.EXCLAMATION: re.compile(rf"(?:(?<=[{CHINESE}？])[！!]+|(?<=[A-Za-z]{{2}})！+){_AT_THE_END}"),
    Ending.TILDE: re.compile(rf"(?<=[{CHINESE}])[～~]+{_AT_THE_END}"),
}
_INNER_STOP = re.compile(rf"(?<=[{CHINESE}])。(?=[{CHINESE}])")
_OPEN_END = re.compile(rf"[{CHINESE}](?<![吧啊呀哈])$")
_MAY_ASK = re.compile(
    rf"[?吗么呢嘛谁哪啥咋几你您怎]|[如为]何|多[少久大]|是否|还是|([{CHINESE}])[不没]\1|[不没]$|真的假的"
)


def thinned(line: str, habits: Habits, recent: Sequence[str]) -> str:
    """Less whatever the bot's `recent` lines already hold their share of."""
    uses = Counter(trait for each in recent for trait in line_traits(each))

    def room(trait: Trait, share: float) -> float:
        return (share if share >= RAREST else 0) * (len(recent) + 1) - uses[trait]

    if LITERAL.search(line) and LITERAL.split(line)[-1] == "":
        return line  # it ends in a literal
    may_ask = _MAY_ASK.search(fold(line)) is not None  # then a particle may be all that asks
    for habit, spare in () if is_code(line) else _SPARE.items():
        if room(Trait(habit), getattr(habits, habit)) <= 0 and not (may_ask and habit is Habit.PARTICLES):
            rest = spare.sub("", line).strip()
            line = rest if len(squeeze(rest)) >= _SHORTEST_REST else line

    stops = habits.endings[Ending.STOP]
    if stops > _MOSTLY:
        is_due = room(Trait(Habit.ENDING, Ending.STOP), stops) >= _MOSTLY
        line += "。" * bool(is_due and _OPEN_END.search(line) and not may_ask and not is_code(line))
    elif not (LITERAL.search(line) or is_code(line)):
        line = _INNER_STOP.sub("，", line)
    # A mark costs a line nothing to lose, so it stays only when more than half of one is due.
    for ending, mark in _END_MARKS.items():
        if room(Trait(Habit.ENDING, ending), habits.endings[ending]) < _MOSTLY:
            line = mark.sub("", line)
    return line
