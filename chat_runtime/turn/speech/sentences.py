"""Where a line may be broken. The parts always join up to the line again."""

import re
from collections.abc import Iterable

_CLOSERS = "。！？!?…～~”」』）)"
_SENTENCE_END = re.compile(
    rf"(?:(?<=[。！？…])|(?<=[～!?~])(?![!-~]))(?![{_CLOSERS}])"  # not inside a link, "a?b" or "3～5"
    r"|(?<=[^\d\s.]\.)(?<!\b[A-Za-z]\.)(?<!\b(?:Mr|Ms|Dr|vs)\.)(?= )"
    r"|(?<=[^\s\d] \d\.)(?= [A-Z])|(?<=\d\d\.)(?= [A-Z])"
)
_CLAUSE_END = re.compile(r"(?<=[，；])|(?<=[,;])(?![!-~])|(?<=[一-鿿])(?= [一-鿿])")
_WORD = re.compile(r"\s*(?:[!-~]+(?:[：～][!-~]+)*|\S)(?:[^\w\s!-~]|[\u0300-\u036f])*|\s+")
_PAIRS = (("“", "”"), ("「", "」"), ("（", "）"), ("《", "》"), ("(", ")"))
_LONGEST_ASIDE = 60


def sentences(line: str) -> list[str]:
    return _rejoined(_SENTENCE_END.split(line))


def clauses(sentence: str) -> list[str]:
    return _rejoined(_CLAUSE_END.split(sentence))


def words(clause: str) -> list[str]:
    """A time, a number or a code name is one word. Chinese gives single characters."""
    return _WORD.findall(clause)


def finished_part(cut_off: str) -> str:
    """Up to the last whole sentence or, if there is none, the last whole clause."""
    before, _, last = cut_off.rpartition("\n")
    if whole := f"{before}\n{''.join(_SENTENCE_END.split(last)[:-1])}".strip():
        return whole
    return "".join(_CLAUSE_END.split(last)[:-1])


def _rejoined(parts: Iterable[str]) -> list[str]:
    """No break inside a short quotation or aside, nor before a closing emoji."""
    joined: list[str] = []
    for part in filter(None, parts):
        if joined and (_is_open(joined[-1]) or not any(map(str.isalnum, part))):
            joined[-1] += part
        else:
            joined.append(part)
    return joined


def _is_open(text: str) -> bool:
    end = text[-_LONGEST_ASIDE:]
    return any(end.rfind(opens) > end.rfind(closes) for opens, closes in _PAIRS)
