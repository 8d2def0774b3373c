"""CPED's emotions, split by dialogue as for the labeller."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from insight_core.attention.mood.judging import Feeling
from training.labeller.corpora import read_cped, read_rows

# "depress" is mostly being put out, which is ordinary grumbling.
_FEELINGS = {"anger": Feeling.ANGER, "disgust": Feeling.ANGER, "sadness": Feeling.SADNESS}


@dataclass(frozen=True, slots=True)
class FeltLine:
    text: str
    feeling: Feeling
    is_negative: bool


def read_dialogues(directory: Path, *, held_out: bool) -> list[list[FeltLine]]:
    chosen = read_cped(directory, held_out=held_out)
    dialogues = defaultdict(list)
    for row in read_rows(directory, "cped.utterances"):
        if row["dialogue"] in chosen:
            feeling = _FEELINGS.get(row["emotion"], Feeling.OTHER)
            dialogues[row["dialogue"]].append(FeltLine(row["text"], feeling, row["sentiment"] == "negative"))
    return list(dialogues.values())
