from dataclasses import replace

import numpy as np
import pytest

from insight_core.base.messages.model import Message, Speaker
from insight_core.threads import LinkModel, Tuning, link_messages, quote_sample, tune
from insight_core.threads.quotes import hide_quotes
from tests.support.slow_group import slow_group


@pytest.fixture(scope="module")
def tuning(model: LinkModel) -> Tuning:
    return tune(model, iter([slow_group(0, rounds=200)]))


def test_tuning_adapts_to_a_slow_group(tuning: Tuning) -> None:
    assert tuning.adopted
    assert (tuning.training_quotes, tuning.held_out_quotes) == (300, 100)
    assert tuning.previous_message_accuracy == 0
    assert tuning.current_accuracy == tuning.shipped_accuracy
    assert tuning.tuned_accuracy is not None
    assert tuning.shipped_accuracy is not None
    assert tuning.tuned_accuracy > tuning.shipped_accuracy + 0.4


def test_tuning_does_not_unlearn_openers(model: LinkModel, tuning: Tuning) -> None:
    chat = slow_group(1, rounds=50)

    def openers_found(weights: LinkModel) -> int:
        links = link_messages(weights, hide_quotes(chat))
        return sum(links[message.seq].parent_seq is None for message in chat if message.quoted_seq is None)

    assert openers_found(tuning.model) >= 0.9 * openers_found(model) > 50


def test_weights_that_only_tie_are_not_adopted(model: LinkModel, tuning: Tuning) -> None:
    again = tune(model, [slow_group(0, rounds=200)], current=tuning.model)
    assert not again.adopted
    assert again.model is tuning.model
    assert again.tuned_accuracy == again.current_accuracy == tuning.tuned_accuracy


def test_a_few_quotes_are_measured_but_not_trained_on(model: LinkModel) -> None:
    older_release = replace(model, rarity=np.sqrt(model.rarity))
    outcome = tune(model, [slow_group(0, rounds=10)], current=older_release)
    assert (outcome.adopted, outcome.reason, outcome.model) == (False, "too few quotes", older_release)
    assert outcome.current_accuracy is not None
    assert outcome.tuned_accuracy is None


def test_quotes_by_bots_do_not_count(model: LinkModel) -> None:
    bots = [replace(message, speaker=Speaker.OWN_BOT) for message in slow_group(0, rounds=10)]
    outcome = tune(model, [[], bots])
    assert (outcome.adopted, outcome.training_quotes, outcome.held_out_quotes) == (False, 0, 0)
    assert outcome.shipped_accuracy is None


def test_the_sample_is_bounded_and_holds_out_later_quotes() -> None:
    chat = slow_group(0, rounds=500)
    stretches = quote_sample.sample_stretches([chat] * 12, np.random.default_rng(0))
    assert 3_000 < sum(len(stretch.quotes) for stretch in stretches) <= 4_000
    earlier, later = (
        [
            one.messages[position].seq
            for one in stretches
            if one.held_out is held_out
            for position in one.quotes
        ]
        for held_out in (False, True)
    )
    assert max(earlier) < min(later)


def test_hiding_a_quote_hides_its_automatic_mention() -> None:
    asked = Message(0, "0", 0, "11", "小明", "几点开门？")
    marked = Message(1, "1", 5, "22", "阿花", "九点", mentions=("11", "33"), quoted_seq=0)
    typed = Message(2, "2", 9, "33", "老王", "@小明 十点", quoted_seq=0)
    assert hide_quotes([asked, marked, typed]) == [
        asked,
        replace(marked, mentions=("33",), quoted_seq=None),
        replace(typed, text="十点", quoted_seq=None),
    ]
