"""Grade words by how familiar they are, and write the table where the package loads it.

Weibo is left out, so that it can measure the result.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from insight_core.base.text import fold
from insight_core.lexicon.background import SHIPPED_BACKGROUND, Background, Familiarity
from insight_core.lexicon.tokens import is_chinese, spell, tokenize
from training.labeller.corpora import Line, all_lines, read_cped, read_gitter, read_linked

Grades = Iterator[tuple[Familiarity, Iterable[str]]]

_CHINESE_GLUE = (
    "的了是不很也都就我你他她它这那有在吗吧啊呢呀嘛还没个"
    "和比又太挺更最么说要会能去到把被给用买好多一点真才得想过来"
)
_ENGLISH_GLUE = 150  # words


def chinese_grades(directory: Path, dictionary: Path) -> Grades:
    entries = map(str.split, dictionary.read_text("utf-8").splitlines())
    counts = {fold(word): int(count) for word, count, _ in entries if len(word) > 1}
    yield Familiarity.KNOWN, (word for word, count in counts.items() if count >= 10)
    yield Familiarity.EVERYDAY, (word for word, count in counts.items() if count >= 300)
    dialogues = [
        *read_cped(directory, held_out=False).values(),
        *read_cped(directory, held_out=True).values(),
    ]
    spread = Counter(gram for lines in dialogues for gram in _grams(lines, 4) if len(gram) > 1)
    yield Familiarity.KNOWN, (gram for gram in spread if gram in counts)
    yield (
        Familiarity.EVERYDAY,
        (gram for gram, seen in spread.items() if seen >= (2 if gram in counts else 3)),
    )
    yield Familiarity.GLUE, _CHINESE_GLUE


def english_grades(directory: Path, dictionary: Path) -> Grades:
    listed = set(dictionary.read_text("utf-8").lower().split())
    yield Familiarity.KNOWN, (word for word in listed if not word.endswith("'s"))
    rooms = Counter(gram for lines in read_gitter(directory).values() for gram in _grams(lines, 3))
    # A second community must use it too, or one site's own words would pass for everybody's.
    irc = Counter(
        gram for line in all_lines(read_linked(directory, "irc-train")) for gram in _grams([line], 3)
    )
    shared = {gram: seen for gram, seen in rooms.items() if irc[gram] or gram in listed}
    yield Familiarity.KNOWN, (gram for gram, seen in shared.items() if seen >= 3 and " " not in gram)
    yield Familiarity.EVERYDAY, (gram for gram, seen in shared.items() if seen >= (4 if " " in gram else 12))
    words = [gram for gram, _ in irc.most_common() if " " not in gram and rooms[gram] >= 150]
    yield Familiarity.GLUE, words[:_ENGLISH_GLUE]


def _grams(lines: Iterable[Line], longest: int) -> set[str]:
    return {
        spell(gram)
        for tokens in (tokenize(line.text) for line in lines)
        for size in range(1, longest + 1)
        for start in range(len(tokens) - size + 1)
        if all(gram := tokens[start : start + size]) and (size > 1 or not is_chinese(gram[0]))
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds the data sets")
    parser.add_argument("--chinese", type=Path, required=True, help="dict.txt of jieba 0.42.1")
    parser.add_argument("--english", type=Path, required=True, help="SCOWL's american-english word list")
    given = parser.parse_args()
    grades: dict[str, Familiarity] = {}
    for grade, graded in (
        *chinese_grades(given.data, given.chinese),
        *english_grades(given.data, given.english),
    ):
        grades |= {word: max(grade, grades.get(word, grade)) for word in graded}
    Background.of(grades).save(SHIPPED_BACKGROUND)
    print(f"Wrote {len(grades)} words ({SHIPPED_BACKGROUND.stat().st_size // 1024} KB)")
