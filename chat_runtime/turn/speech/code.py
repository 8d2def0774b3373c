"""Telling code from talk, since in code every character counts."""

import re

from insight_core.base.text import CHINESE

LITERAL = re.compile(r"""(`+[^`]*`*|"[^"]*"?|(?<![A-Za-z])'[^']*')""")
CHINESE_IN_CODE = re.compile(
    rf"[A-Za-z0-9_][(/\\\[{{_.]+[{CHINESE}]|[{CHINESE}][/\\_.][A-Za-z]|\w ?=+ ?\w"
    rf"|(?:^| )--?[a-z]+ [{CHINESE}]"
)
_BACKTICKS = re.compile(r"(`{1,3})([^`]+)\1")
_CODE = re.compile(r"[{}\\|$]|\w ?[+-]?=+ ?\S|[A-Za-z_][(\[/]|\w[._][A-Za-z]|(?:^| )--?[a-z]")


def is_code(line: str) -> bool:
    """Whether it has code that no quotes set apart."""
    return _CODE.search(LITERAL.sub('""', line)) is not None


def marked_as_code(answer: str) -> list[str]:
    """Each line that a model put in backticks, the longest first."""
    lines = {line.strip() for _, code in _BACKTICKS.findall(answer) for line in code.splitlines()}
    return sorted(filter(None, lines), key=lambda line: (-len(line), line))
