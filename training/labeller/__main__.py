"""Fit the three models and write them where the package loads them."""

import argparse
import random
from pathlib import Path

from insight_core.style.local.acts import Act
from insight_core.style.local.relevance import relevance_features
from insight_core.style.local.utterance import Utterance
from insight_core.style.local.vocabulary import Vocabulary
from insight_core.style.local.weights import SHIPPED_WEIGHTS, Weights
from training.labeller.act_cases import chat_cases, labelled_cases, phrase_cases
from training.labeller.corpora import ReplyCase, all_lines, read_cped, read_gitter, read_linked, reply_cases
from training.labeller.phrases import read_phrasebook
from training.labeller.word_costs import learn_vocabulary
from training.regression import Case, fit

SEED = 7


def train(directory: Path) -> Weights:
    rng = random.Random(SEED)
    book = read_phrasebook()
    corpora = [
        read_cped(directory, held_out=False),
        read_linked(directory, "weibo-train"),
        read_linked(directory, "irc-train"),
        read_gitter(directory),
    ]
    cped, weibo, irc, gitter = (list(all_lines(corpus)) for corpus in corpora)
    vocabulary = learn_vocabulary(gitter=gitter, irc=irc, cped=cped, weibo=weibo, book=book)
    acts = [
        *labelled_cases(cped, rng),
        *chat_cases([*weibo, *irc, *gitter], book.acts, rng),
        *phrase_cases(book.acts, rng),
    ]
    replies = [_relevance_case(case, vocabulary) for corpus in corpora for case in reply_cases(corpus, rng)]
    return Weights(
        acts=fit(acts, classes=len(Act), buckets=2**16, epochs=5, rate=0.3, shrink=0.02, seed=SEED),
        relevance=fit(replies, classes=2, buckets=2**16, epochs=3, rate=0.06, shrink=0.08, seed=SEED),
        vocabulary=vocabulary,
    )


def _relevance_case(case: ReplyCase, vocabulary: Vocabulary) -> Case:
    features = relevance_features(Utterance.of(case.trigger), Utterance.of(case.reply), vocabulary)
    return Case(features, int(case.is_reply))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds the data sets")
    parser.add_argument("--out", type=Path, default=SHIPPED_WEIGHTS)
    arguments = parser.parse_args()
    train(arguments.data).save(arguments.out)
    print(f"Wrote {arguments.out} ({arguments.out.stat().st_size // 1024} KB)")
