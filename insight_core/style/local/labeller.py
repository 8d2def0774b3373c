"""Weighs the models' evidence into a label, or an abstention."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from insight_core.base import text
from insight_core.models.labels import Label
from insight_core.style.local.acts import HOSTILE_ACTS, clause_acts, sure_act
from insight_core.style.local.adjacency import is_fitting
from insight_core.style.local.hostility import hostile_act, is_crude, may_hide_offence, may_offend
from insight_core.style.local.manner import manner_of
from insight_core.style.local.relevance import reply_probability
from insight_core.style.local.reuse import plainness, reusability, strangeness
from insight_core.style.local.utterance import Utterance
from insight_core.style.local.weights import SHIPPED_WEIGHTS, Weights
from insight_core.style.pairs import Pair


@dataclass(frozen=True, slots=True)
class _Band:
    """Between its two bounds a score decides nothing."""

    no_below: float
    yes_from: float


_IS_REPLY = _Band(no_below=0.3, yes_from=0.7)
_TRANSFERABLE = _Band(no_below=0.3, yes_from=0.39)
# Whole words say more than Chinese characters do, so a middling score in English is a real doubt.
_TRANSFERABLE_IN_ENGLISH = _Band(no_below=0.36, yes_from=0.65)
_USUAL_PLAINNESS = 0.3  # of a reply that is too specific to be worth reading further


@dataclass(frozen=True, slots=True)
class LocalLabeller:
    weights: Weights
    version: str

    @staticmethod
    @cache
    def shipped() -> LocalLabeller:
        return LocalLabeller(Weights.load(SHIPPED_WEIGHTS), _shipped_version())

    def reusability(self, trigger: str, reply: str) -> float:
        """A cheap estimate from 0 to 1, for ranking pairs before any is labelled."""
        reusable = reusability(trigger, reply, self.weights.vocabulary)
        if reusable < _TRANSFERABLE.no_below:
            return reusable * _USUAL_PLAINNESS
        return reusable * plainness(reply, self.weights.vocabulary)

    def label(self, pair: Pair) -> Label | None:
        """Label a screened pair, or abstain with None."""
        band = _TRANSFERABLE_IN_ENGLISH if pair.reply_text.isascii() else _TRANSFERABLE
        reusable = reusability(pair.trigger_text, pair.reply_text, self.weights.vocabulary)
        if reusable < band.no_below:  # most pairs end here, so the texts are read no further
            return Label(pair.quoted or pair.confidence >= _IS_REPLY.yes_from, transferable=False)
        trigger, reply = Utterance.of(pair.trigger_text), Utterance.of(pair.reply_text)
        if not trigger.tokens or not reply.tokens:
            return Label(is_reply_pair=False, transferable=False)
        linked = self._link_probability(pair, trigger, reply)
        reusable *= 0.5 ** strangeness(pair.trigger_text, self.weights.vocabulary)
        is_reply, transferable = linked >= _IS_REPLY.yes_from, reusable >= band.yes_from
        if linked < _IS_REPLY.no_below or reusable < band.no_below:
            return Label(is_reply, transferable)
        if not (is_reply and transferable):
            return None
        # The trigger reaches the prompt as well, and no action would mark it as hostile.
        if is_crude(reply.folded) or is_crude(trigger.folded) or hostile_act(trigger.folded):
            return Label(is_reply_pair=True, transferable=False)
        act = hostile_act(reply.folded) or sure_act(self.weights.acts, reply)
        if act is None:
            return None
        # A hostile act is only ever counted, so it needs no further doubt.
        if act not in HOSTILE_ACTS and (
            may_offend(act, reply.folded)
            or may_hide_offence(act, clause_acts(self.weights.acts, reply))
            or not is_fitting(act, pair, trigger, reply)
        ):
            return None
        certainty = (
            reusable * plainness(pair.reply_text, self.weights.vocabulary) * min(linked, pair.confidence)
        )
        return Label(True, True, manner_of(act, trigger, reply), round(certainty, 3))

    def _link_probability(self, pair: Pair, trigger: Utterance, reply: Utterance) -> float:
        """Multiply the reply-link model's odds by those that the texts give."""
        if pair.quoted:
            return 1.0
        by_text = reply_probability(self.weights.relevance, trigger, reply, self.weights.vocabulary)
        support, doubt = pair.confidence * by_text, (1 - pair.confidence) * (1 - by_text)
        return support / (support + doubt)


def _shipped_version() -> str:
    """Hash the weights, the tokenizer and these rules, so that a change to any makes old labels stale."""
    digest = hashlib.sha256(SHIPPED_WEIGHTS.read_bytes())
    for source in (Path(text.__file__), *sorted(Path(__file__).parent.glob("*.py"))):
        digest.update(source.read_text(encoding="utf-8").encode())  # as text, for any line ending
    return digest.hexdigest()[:12]
