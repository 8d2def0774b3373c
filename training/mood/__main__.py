"""Fit the model of anger and sadness, and write it where the package loads it."""

import argparse
from pathlib import Path

import numpy as np

from insight_core.attention.mood.judging import SHIPPED_WEIGHTS, Feeling
from insight_core.base.linear import LinearModel
from insight_core.style.local.acts import act_features
from insight_core.style.local.utterance import Utterance
from training.labeller.corpora import all_lines, read_linked
from training.mood.corpus import read_dialogues
from training.regression import Case, fit

_WEIGHTS = {Feeling.OTHER: 1, Feeling.ANGER: 1.5, Feeling.SADNESS: 4}


def train(directory: Path) -> LinearModel:
    acted = [
        Case(act_features(Utterance.of(line.text)), line.feeling, _WEIGHTS[line.feeling])
        for dialogue in read_dialogues(directory, held_out=False)
        for line in dialogue
        if line.feeling is not Feeling.OTHER or not line.is_negative  # the rest is too close to call
    ]
    # Complaints about phones, unlabelled, teach it that grumbling is neither.
    grumbled = [
        Case(act_features(Utterance.of(line.text)), Feeling.OTHER)
        for line in all_lines(read_linked(directory, "weibo-train"))
    ]
    return fit(acted + grumbled, classes=len(Feeling), buckets=2**16, epochs=3, rate=0.1, shrink=0.05, seed=7)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds the data sets")
    np.savez_compressed(SHIPPED_WEIGHTS, feelings=train(parser.parse_args().data).table)
