"""Bubbles that break where a person would break them. The group's length gives way before the ending does."""

from collections.abc import Iterable, Sequence
from itertools import count

from chat_runtime.turn.speech.sentences import clauses, sentences, words

_ROOM_TO_FINISH = 120  # characters beyond what the bubbles hold: enough for a joke in the tersest group
_LONGEST_CLAUSE = 2  # bubbles' worth. A longer one is broken between words.


def without_rambling(lines: Sequence[str], max_length: int, max_bubbles: int) -> list[str]:
    """All of it, unless it is far too long. Then its first whole sentences, as many as the bubbles hold."""
    room = max_length * max_bubbles
    if sum(map(len, lines)) <= room + _ROOM_TO_FINISH:
        return list(lines)
    first, *others = (each for line in lines for each in sentences(f"{line}\n"))
    if len(first) > room + _ROOM_TO_FINISH:
        return [_packed(_pieces(first, max_length), room)[0].strip()]
    kept = [first]
    for sentence in others:
        if len(_natural("".join([*kept, sentence]).splitlines(), max_length)) > max_bubbles:
            break
        kept.append(sentence)
    while len(kept) > 1 and kept[-1].rstrip().endswith(("：", ":")):  # it announces what was left out
        kept.pop()
    return "".join(kept).splitlines()


def as_bubbles(lines: Sequence[str], max_length: int, max_bubbles: int) -> list[str]:
    """A bubble for each line, and more for a long one. If that makes too many, neighbours share one."""
    bubbles = _natural(lines, max_length)
    if len(bubbles) > max_bubbles:
        parts = [each for line in lines for each in sentences(f"{line}\n")]
        longest = max(max_length, sum(map(len, parts)) // max_bubbles)
        parts = [piece for each in parts for piece in _pieces(each, longest)]
        packings = (_packed(parts, length) for length in count(max_length))
        bubbles = next(each for each in packings if len(each) <= max_bubbles)
    return [trimmed for bubble in bubbles if (trimmed := bubble.strip().rstrip("，,、；"))]


def _natural(lines: Iterable[str], limit: int) -> list[str]:
    return [
        bubble
        for line in lines
        for run in _packed(sentences(line), limit)
        for bubble in _packed(_pieces(run, limit), limit)
    ]


def _pieces(sentence: str, limit: int) -> list[str]:
    """The largest parts that it may be broken into."""
    if len(sentence.strip()) <= limit:
        return [sentence]
    longest = limit * _LONGEST_CLAUSE
    pieces = []
    for clause in clauses(sentence):
        pieces += [clause] if len(clause) <= longest else words(clause)
    endless = longest + _ROOM_TO_FINISH  # no word is, but a model's loop can be
    return [each[start : start + endless] for each in pieces for start in range(0, len(each), endless)]


def _packed(parts: Iterable[str], limit: int) -> list[str]:
    packed: list[str] = []
    for part in parts:
        if packed and len((packed[-1] + part).strip()) <= limit:
            packed[-1] += part
        else:
            packed.append(part)
    return packed
