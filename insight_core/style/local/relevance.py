"""What two texts alone show of whether one answers the other."""

from insight_core.base.linear import LinearModel
from insight_core.base.text import terms
from insight_core.style.local.utterance import Utterance
from insight_core.style.local.vocabulary import Vocabulary


def relevance_features(trigger: Utterance, reply: Utterance, vocabulary: Vocabulary) -> list[str]:
    script = "latin" if reply.folded.isascii() else "other"
    shared = set(terms(trigger.folded)).intersection(terms(reply.folded))
    telling = sum(not vocabulary.is_small_talk(term) for term in shared)
    shared_tokens = len(set(trigger.tokens).intersection(reply.tokens))
    trigger_size, reply_size = len(trigger.tokens).bit_length(), len(reply.tokens).bit_length()
    opening, asked = "".join(reply.tokens[:1]), trigger.asks
    return [
        f"<shared>{script} {min(len(shared), 4)} {reply_size}",
        f"<telling>{script} {min(telling, 3)}",
        f"<tokens>{script} {min(shared_tokens, 8)} {trigger_size} {reply_size}",
        f"<asks>{script} {asked} {reply.asks}",
        f"<size>{trigger_size} {opening}",
        # Which words draw which answers: "thanks" draws "np", and a question draws "yes".
        *(f"<asked>{asked} {token}" for token in reply.tokens[:3]),
        *(f"{token} > {opening}" for token in dict.fromkeys(trigger.tokens[:6] + trigger.tokens[-3:])),
    ]


def reply_probability(
    model: LinearModel, trigger: Utterance, reply: Utterance, vocabulary: Vocabulary
) -> float:
    """The chance of a true reply, starting from even odds."""
    _unrelated, related = model.probabilities(relevance_features(trigger, reply, vocabulary))
    return related
