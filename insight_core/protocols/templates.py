"""A prompt with its numbers and names taken out, so that its variants count as one."""

import re
from collections.abc import Iterable

from insight_core.base.text import fold, one_line
from insight_core.protocols.commands import OFFERING

NUMBER, NAME = "{n}", "{name}"

_LONGEST_NAME = 40
_NO_BRACES = str.maketrans("{}", "()")
_VARIABLE = (
    rf"(?P<offer>{OFFERING}「[^「」]+」)"
    rf"|(?P<bracketed>[【《「\[<][^【】《》「」\[\]<>]{{1,{_LONGEST_NAME}}}[】》」\]>])"
    r"|(?P<name>@[^\s,:!]+MEMBERS)"
    r"|\d+(?:[.,]\d+)*"
)


class Templater:
    def __init__(self, member_names: Iterable[str] = ()) -> None:
        """Names in brackets or after an @ are found unaided; bare ones only among `member_names`."""
        names = {name for name in map(_normal, member_names) if len(name) > 1 and not name.isdecimal()}
        longest_first = sorted(names, key=lambda name: (-len(name), name))
        members = "".join(f"|(?<![a-z]){re.escape(name)}(?![a-z])" for name in longest_first)
        self._variable = re.compile(_VARIABLE.replace("MEMBERS", members))

    def template(self, prompt: str) -> str:
        return self._variable.sub(_slot, _normal(prompt))


def template_pattern(template: str) -> re.Pattern[str]:
    """Matches a whole prompt that was templated without knowing the members, whose names are still in it."""
    opening, *rest = map(re.escape, template.split(NAME))
    gap = f".{{1,{_LONGEST_NAME}}}?"
    # Atomic groups keep the search linear, however many names there are.
    middle = "".join(f"(?>{gap}{piece})" for piece in rest[:-1])
    return re.compile(opening + middle + (gap + rest[-1] if rest else ""))


def _normal(text: str) -> str:
    return one_line(fold(text)).translate(_NO_BRACES)


def _slot(found: re.Match[str]) -> str:
    if brackets := found["bracketed"]:
        return brackets[0] + NAME + brackets[-1]
    return found["offer"] or (NAME if found["name"] else NUMBER)
