"""Bringing a model's bubbles to a group's habits. The meaning, numbers and code never change."""

import re
from collections.abc import Sequence
from itertools import accumulate

from chat_runtime.turn.speech.code import CHINESE_IN_CODE, LITERAL, is_code
from chat_runtime.turn.speech.sentences import clauses, sentences
from chat_runtime.turn.speech.thinning import thinned
from insight_core.base.text import fold
from insight_core.style.voice.card import usual_bubbles, usual_script
from insight_core.style.voice.documents import Voice
from insight_core.style.voice.script import Script, in_script

_LONG = 1.5  # times the group's usual length
_SHORTEST_PART = 4  # characters
_ABOUT_SPELLING = re.compile(r"[繁简异]体|正体字|简化字|[汉错别]字|日[文语]|[怎咋]么?写|写[作法]")
_PAUSE = re.compile(r"(?<=[，。！？；])(?<!\d.(?=\d))|(?<=[a-z][.!?])(?= )")


def finish(
    bubbles: Sequence[str],
    voice: Voice,
    recent: Sequence[str],
    max_bubbles: int,
    *,
    asked: str = "",
    code: Sequence[str] = (),
) -> list[str]:
    """`recent` are the bot's last bubbles, `asked` is what it answers, and `code` has lost its backticks."""
    if code:
        any_code = "|".join(map(re.escape, code))
        marked = [re.sub(any_code, r"`\g<0>`", bubble) for bubble in bubbles]
        finished = finish(marked, voice, recent, max_bubbles, asked=asked)
        return [re.sub(f"`({any_code})`", r"\1", bubble) for bubble in finished]
    if (script := usual_script(voice)) and not _ABOUT_SPELLING.search(fold(" ".join([asked, *bubbles]))):
        bubbles = [_respelt(bubble, script) for bubble in bubbles]
    said = list(recent)
    for bubble in _split(bubbles, _LONG * voice.habits.length, min(max_bubbles, usual_bubbles(voice))):
        said.append(thinned(bubble, voice.habits, said))
    return said[len(recent) :]


def _respelt(bubble: str, script: Script) -> str:
    parts = LITERAL.split(bubble)  # every second one is a literal
    if not any(map(CHINESE_IN_CODE.search, parts[::2])):
        parts[::2] = [in_script(part, script) for part in parts[::2]]
    return "".join(parts)


def _split(bubbles: Sequence[str], longest: float, most: int) -> list[str]:
    """Halve those that are too long, the longest first, until there are `most`."""
    split = list(bubbles)
    while len(split) < most:
        cuts = {at: cut for at, each in enumerate(split) if len(each) > longest and (cut := _cut(each))}
        if not cuts:
            break
        at = max(cuts, key=lambda each: len(split[each]))
        split[at : at + 1] = split[at][: cuts[at]].rstrip("，；"), split[at][cuts[at] :].strip()
    return split


def _cut(bubble: str) -> int | None:
    """The pause nearest its middle: between sentences if there are several, or else between clauses."""
    if is_code(bubble):
        return None
    literals = [range(*each.span()) for each in LITERAL.finditer(bubble)]
    for parts in (sentences(bubble), clauses(bubble)):
        if cuts := [
            cut
            for cut in accumulate(map(len, parts))
            if min(len(bubble[:cut].rstrip("，；")), len(bubble[cut:].strip())) >= _SHORTEST_PART
            and _PAUSE.match(bubble, cut)
            and not any(cut in literal[1:] for literal in literals)
        ]:
            return min(cuts, key=lambda cut: abs(2 * cut - len(bubble)))
    return None
