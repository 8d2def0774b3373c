"""The labelling request, and reading its answer."""

import json
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from typing import Any, Protocol

from insight_core.base.errors import UnusableAnswer
from insight_core.base.files import digest
from insight_core.base.settings.llm import LlmSettings
from insight_core.base.templates import template
from insight_core.llm import Prompt, Purpose, json_object
from insight_core.models.labels import Action, Form, Intensity, Label, Labeller, Manner, Relation

_TOKENS_PER_PAIR = 128
# When the prompt is reworded but asks the same, add its hash here, so that its labels do not go stale.
_EARLIER_PROMPTS = ("ddd176f77f624291", "0debbc0061b5c5ed")


class Item(Protocol):
    """A group's pair, or a bundled one."""

    @property
    def reply_seq(self) -> int: ...
    @property
    def trigger_text(self) -> str: ...
    @property
    def reply_text(self) -> str: ...


@cache
def _instructions() -> str:
    return template("insight_core.style", "label.txt").render()


def llm_labeller(settings: LlmSettings) -> Labeller:
    model = settings.endpoint(Purpose.LABEL).model
    return Labeller(Labeller.LLM, model, digest(_instructions().encode()), _EARLIER_PROMPTS)


def label_prompt(batch: Sequence[Item], settings: LlmSettings) -> Prompt:
    limit = settings.max_side_length
    items = [
        {"id": _id(pair), "trigger": pair.trigger_text[:limit], "reply": pair.reply_text[:limit]}
        for pair in batch
    ]
    user = json.dumps({"items": items}, ensure_ascii=False)
    return Prompt(_instructions(), user, max_tokens=_TOKENS_PER_PAIR * len(batch), json=True)


def read_labels(answer: str, batch: Sequence[Item]) -> dict[int, Label]:
    """Labels by reply. An item that is absent, doubled or outside the vocabulary gets none."""
    items = json_object(answer).get("items")
    if not isinstance(items, list):
        raise UnusableAnswer("the answer has no list of items")
    named = [(str(item.get("id")), item) for item in items if isinstance(item, dict)]
    times_named = Counter(name for name, _ in named)
    labels = {name: _label(item) for name, item in named if times_named[name] == 1}
    return {pair.reply_seq: label for pair in batch if (label := labels.get(_id(pair)))}


def _id(pair: Item) -> str:
    # With the letter, a model that numbers its items by position matches nothing.
    return f"p{pair.reply_seq}"


def _label(item: dict[str, Any]) -> Label | None:
    is_reply_pair, transferable = item.get("is_reply_pair"), item.get("transferable")
    if is_reply_pair is False and not isinstance(transferable, bool):
        transferable = False  # an item ends at its first false
    if not (isinstance(is_reply_pair, bool) and isinstance(transferable, bool)):
        return None
    action, relation = _word(Action, item.get("action")), _word(Relation, item.get("relation"))
    form, intensity = _word(Form, item.get("form")), _word(Intensity, item.get("intensity"))
    if action and relation and form and intensity:
        return Label(is_reply_pair, transferable, Manner(action, relation, form, intensity))
    rejection = Label(is_reply_pair, transferable)
    return None if rejection.accepted else rejection


def _word[Word: StrEnum](vocabulary: type[Word], value: object) -> Word | None:
    return vocabulary.__members__.get(str(value).strip().upper().replace(" ", "_").replace("-", "_"))
