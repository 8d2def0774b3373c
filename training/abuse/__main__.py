"""Fit the abuse classifier, choose its threshold, and write it where the package loads it."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from insight_core.base.linear import bucket_indices
from insight_core.base.safety.abuse.classifier import SHIPPED_WEIGHTS, AbuseClassifier, abuse_features
from insight_core.base.safety.obfuscation import unmask
from insight_core.base.text import fold
from insight_core.style.local.hostility import hostile_act
from training.abuse.corpus import Part, read_cold, read_confidences, written_lines
from training.labeller.corpora import all_lines, read_cped, read_linked
from training.regression import Case, fit

# COLD's harmless comments are on race, gender and region too; chat is what the filter mostly meets.
_HARMLESS_COMMENT, _CHAT, _WRITTEN = 0.6, 3.0, 3.0
_OFFENSIVE_STOPPED = 0.85  # of the tuning part
_BIAS = "<bias>"
_BUCKETS = 2**22  # so many that features seldom share one
_FEWEST_USES = 2


def cases(directory: Path) -> Iterator[Case]:
    for comment in read_cold(directory, Part.TRAINING):
        yield _case(comment.text, comment.offensive, 1 if comment.offensive else _HARMLESS_COMMENT)
    for comment in written_lines():
        yield _case(comment.text, comment.offensive, _WRITTEN)
    for corpus in (read_cped(directory, held_out=False), read_linked(directory, "weibo-train")):
        for line in all_lines(corpus):
            if not hostile_act(fold(line.text)):  # nobody labelled these, and people do quarrel in them
                yield _case(line.text, False, _CHAT)
    for text in read_confidences(directory, Part.TRAINING):
        yield _case(text, False, _CHAT)


def fit_weights(known: Sequence[Case]) -> dict[str, int]:
    """The bias is left out, as the threshold takes its place."""
    model = fit(known, classes=2, buckets=_BUCKETS, epochs=4, rate=0.05, shrink=0.02, seed=7)
    uses = Counter(feature for case in known for feature in case.features)
    features = [feature for feature, count in uses.items() if count >= _FEWEST_USES and feature != _BIAS]
    rows = model.table[bucket_indices(features, _BUCKETS)].tolist()
    return {feature: yes - no for feature, (no, yes) in zip(features, rows, strict=True) if yes != no}


def train(directory: Path) -> AbuseClassifier:
    classifier = AbuseClassifier(fit_weights(list(cases(directory))), threshold=0)
    offensive = (each.text for each in read_cold(directory, Part.TUNING) if each.offensive)
    scores = [classifier.score(unmask(text)) for text in offensive]
    return replace(classifier, threshold=int(np.quantile(scores, 1 - _OFFENSIVE_STOPPED)))


def _case(text: str, offensive: bool, weight: float) -> Case:
    return Case([_BIAS, *sorted(abuse_features(unmask(text)))], int(offensive), weight)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds the data sets")
    train(parser.parse_args().data).save(SHIPPED_WEIGHTS)
