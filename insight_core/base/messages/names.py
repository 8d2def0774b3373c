"""Members' names in a message."""

import re
from collections import defaultdict
from collections.abc import Collection, Container, Iterable

from insight_core.base.text import one_line

# A colon that opens an emoticon, as in "@bob :+1:", is not part of the address.
_AFTER_NAME = re.compile(r"(?: ?[,，：]|:| :(?= ))? ?")
_MENTION = re.compile(rf"@[^\s@,:，：]+{_AFTER_NAME.pattern}")
_CLOSING_MENTION = re.compile(r"(?<![A-Za-z0-9])@[\w-]+([\s.!?。！？]*)$")
_CALLED_NAME = re.compile(r"([^,:，：]{1,32}?)(?: ?[,，：]|:(?![/)(])| :(?= )) ?")
_LATIN_NAME = re.compile(r"[a-z0-9_-]{3,}")
_LONGEST_NAME = 32


def spoken_text(text: str, names: Container[str]) -> str:
    """Put the text on one line, without the addressing that it opens or ends with.

    `names` holds the casefolded nicknames recently seen in the group.
    """
    line = one_line(text)
    start = 0
    while length := _opening_address_length(line[start : start + 2 * _LONGEST_NAME], names):
        start += length
    line = line[start:]
    while "@" in line and (mention := _CLOSING_MENTION.search(line, max(0, len(line) - 2 * _LONGEST_NAME))):
        line = line[: mention.start()].rstrip(" ,，") + mention.group(1).strip()
    rest, comma, last = line.rpartition(", ")
    return (rest if comma and last.casefold() in names else line).strip()


def names_a_member(text: str, names: Collection[str]) -> bool:
    """Whether one of the casefolded nicknames stands in the text. Very short ones are taken for words."""
    lowered = text.casefold()
    return _holds_latin_name(lowered, names) or (not lowered.isascii() and _holds_other_name(lowered, names))


class Roll:
    """`names_a_member` for many texts: each is searched only for the names whose first character it has."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._by_initial: defaultdict[str, list[str]] = defaultdict(list)
        for name in names:
            if not name.isascii():
                self._by_initial[name[0]].append(name)

    def named_in(self, text: str) -> bool:
        lowered = text.casefold()
        return _holds_latin_name(lowered, self._names) or any(
            _holds_other_name(lowered, self._by_initial[initial])
            for initial in self._by_initial.keys() & lowered
        )


def _holds_latin_name(lowered: str, names: Container[str]) -> bool:
    return any(_is_name(word, names) for word in _LATIN_NAME.findall(lowered))


def _holds_other_name(lowered: str, names: Iterable[str]) -> bool:
    return any(len(name) > 1 and not name.isascii() for name in names if name in lowered)


def _is_name(word: str, names: Container[str]) -> bool:
    """A second login goes by the same name with an underscore."""
    return word in names or word.rstrip("_") in names


def _opening_address_length(line: str, names: Container[str]) -> int:
    if not line.startswith("@"):
        called = _CALLED_NAME.match(line)
        return called.end() if called and _is_name(called.group(1).casefold(), names) else 0
    # A known name comes first: it may hold spaces, or run into the Chinese text after it.
    for end in range(min(len(line), _LONGEST_NAME + 1), 1, -1):
        if line[1:end].casefold() in names and not _splits_a_word(line, end):
            return len(line) - len(_AFTER_NAME.sub("", line[end:], count=1))
    mention = _MENTION.match(line)
    return mention.end() if mention else 0


def _splits_a_word(line: str, position: int) -> bool:
    following = line[position : position + 1]
    return following.isascii() and (following.isalnum() or following in ("_", "-"))
