"""Features of the shortlisted slots, given what the screen believed of the earlier messages.

They say what a pair alone cannot: that a slot is already answered, that it answers me, or that it
belongs to a thread that I take part in.
"""

import numpy as np

from insight_core.threads.arrays import (
    DISTANCE,
    EARLIER,
    SLOTS,
    WINDOW,
    Floats,
    Ints,
    Numbers,
    as_features,
    slot_rows,
    squash,
)
from insight_core.threads.pair_features import BETWEEN, PairFeatures, first_of


def describe_threads(features: PairFeatures, beliefs: Floats, shortlist: Ints) -> Floats:
    """Return (message, shortlisted slot, feature). `beliefs` is (WINDOW + message, slot)."""
    count = len(shortlist)
    rows = slot_rows(count)
    each = np.arange(count)[:, None]
    mine, same_author = features.mine, features.same_author
    belief = beliefs[WINDOW:]
    my_last = first_of(mine)
    answers = _answers(beliefs[rows])

    # Everything below is summed four ways: over my messages, my last, other people's, and my likely parents.
    kinds = as_features([mine, my_last, features.allowed & ~mine & EARLIER, belief * EARLIER])
    answered_by = answers.transpose(0, 2, 1) @ kinds
    answers_to = answers @ kinds
    direct = np.concatenate([answered_by, answers_to], axis=2)
    by_author = same_author[each, shortlist] @ direct
    to_themself = answers * same_author

    thread = _threads(beliefs.argmax(axis=1)[rows])
    same_thread = (thread[each, shortlist][:, :, None] == thread[:, None, :]) & EARLIER
    contents = np.concatenate([kinds, features.shared_words[:, :, None]], axis=2)
    in_thread = same_thread.astype(np.float32) @ contents
    in_thread_since = (same_thread * BETWEEN[shortlist]) @ contents

    columns: list[Numbers] = [
        belief * 2,
        np.log(belief + np.float32(1e-4)) / 4,
        beliefs[:, 0][rows],
        beliefs.max(axis=1)[rows],
        to_themself.sum(axis=1),
        to_themself.sum(axis=2),
        thread == DISTANCE,
        squash(thread),
    ]
    sums = np.concatenate([direct[each, shortlist], by_author, in_thread, in_thread_since], axis=2)
    return np.concatenate([as_features(columns)[each, shortlist], np.log1p(sums)], axis=2)


def _answers(slot_beliefs: Floats) -> Floats:
    """The probability that one slot answers another: (message, reply's slot, parent's slot)."""
    answers = np.zeros_like(slot_beliefs)
    for slot in range(1, WINDOW):
        answers[:, slot, slot + 1 :] = slot_beliefs[:, slot, 1 : SLOTS - slot]
    return answers


def _threads(parent_distance: Ints) -> Ints:
    """Name each slot's thread by its oldest ancestor within the window, by pointer jumping."""
    ancestor = np.where(DISTANCE + parent_distance < SLOTS, DISTANCE + parent_distance, DISTANCE)
    each = np.arange(len(ancestor))[:, None]
    for _ in range(WINDOW.bit_length()):
        ancestor = ancestor[each, ancestor]
    return ancestor
