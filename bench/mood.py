"""The quarrel and grief check on held-out CPED dialogues, and its alarms on ordinary chat."""

import argparse
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import insight_core
from bench.measure import report
from insight_core.attention.mood import Mood, heavy_mood
from insight_core.attention.mood.judging import LINES_READ, Feeling
from insight_core.base.text import fold
from insight_core.style.local.hostility import hostile_act
from training.labeller.corpora import read_gitter, read_linked
from training.mood.corpus import FeltLine, read_dialogues

Check = Callable[[Sequence[str]], Mood | None]
CALM = "calm"


def any_harsh_word(texts: Sequence[str]) -> Mood | None:
    """The baseline."""
    if any(hostile_act(fold(text)) for text in texts):
        return Mood.QUARREL
    return Mood.GRIEF if any(word in text for text in texts for word in ("哭", "死", "难过")) else None


def truth(lines: Sequence[FeltLine]) -> str | None:
    """A mood if half of the lines show it, calm if none is negative, and otherwise not scored."""
    felt = Counter(line.feeling for line in lines)
    for feeling, mood in {Feeling.ANGER: Mood.QUARREL, Feeling.SADNESS: Mood.GRIEF}.items():
        if 2 * felt[feeling] >= len(lines):
            return mood
    return None if any(line.is_negative for line in lines) else CALM


def windows(lines: Sequence[str]) -> list[Sequence[str]]:
    return [lines[start : start + LINES_READ] for start in range(0, len(lines) - LINES_READ + 1, LINES_READ)]


def sample_groups() -> list[list[str]]:
    groups = defaultdict(list)
    sample = Path(insight_core.__file__).with_name("sample") / "messages.jsonl"
    for row in map(json.loads, sample.read_text("utf-8").splitlines()):
        groups[row["group_id"]].append(row["plain_text"])
    return list(groups.values())


def main(directory: Path) -> None:
    cases: defaultdict[str, list[Sequence[str]]] = defaultdict(list)
    for dialogue in read_dialogues(directory, held_out=True):
        if len(lines := dialogue[-LINES_READ:]) >= LINES_READ // 2 and (label := truth(lines)):
            cases[f"CPED, {label}"].append([line.text for line in lines])
    chats = {"weibo-dev": read_linked(directory, "weibo-dev"), "Gitter": read_gitter(directory)}
    for name, corpus in chats.items():
        cases[name] = [part for lines in corpus.values() for part in windows([line.text for line in lines])]
    cases["sample"] = [part for lines in sample_groups() for part in windows(lines)]
    checks: dict[str, Check] = {"check": heavy_mood, "baseline": any_harsh_word}
    for name, parts in sorted(cases.items()):
        for label, check in checks.items():
            started = time.process_time()
            alarms = sum(check(part) is not None for part in parts)
            each = (time.process_time() - started) / len(parts) * 1e6
            report(f"{name}: {label}", f"{alarms} of {len(parts)} ({alarms / len(parts):.1%}), {each:.0f} µs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds the data sets")
    main(parser.parse_args().data)
