"""The extraction request, and filing what it finds."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, Field, OnErrorOmit, ValidationError, model_validator
from sqlalchemy import Connection

from insight_core.base.clock import DAY, day_of
from insight_core.base.errors import UnusableAnswer
from insight_core.base.messages.segments import tidy
from insight_core.base.settings import Settings
from insight_core.base.templates import template
from insight_core.llm import Prompt, json_object
from insight_core.memory.events import remember
from insight_core.memory.extraction.batches import Line
from insight_core.memory.layers import add_fact, add_gap, add_skill, adjust_relation
from insight_core.memory.layers.writing import MAX_KEYWORDS
from insight_core.memory.screening import hazard_of
from insight_core.models.memories import Layer, Memory, Place, SourceMessage

_LINE_LENGTH = 300
_MAX_TOKENS = 1500

Step = Annotated[int, Field(ge=-1, le=1)]
Words = Annotated[str, Field(max_length=400), AfterValidator(tidy)]


class Finding(BaseModel):
    kind: Literal["event", "fact", "relation", "skill", "gap"]
    sources: list[str] = Field(alias="from", min_length=1)
    about: str | None = None
    text: Words = ""
    topic: Words = ""
    affect: int = Field(0, ge=-2, le=2)
    correction: bool = False
    follow_up_days: float | None = Field(None, ge=0, le=365)
    single: bool = False
    until: date | None = None
    trust: Step = 0
    closeness: Step = 0
    mended: bool = False
    keywords: list[Words] = Field([], max_length=MAX_KEYWORDS)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, item: object) -> object:
        """Models write null for the fields that an item's kind has no use for."""
        if not isinstance(item, dict):
            return item
        return {name: value for name, value in item.items() if value is not None}


class _Answer(BaseModel):
    items: list[OnErrorOmit[Finding]]


def extraction_prompt(lines: Sequence[Line], zone: ZoneInfo) -> Prompt:
    """People appear under handles: two can share a nickname, and ids are not the model's business."""
    handles = {user_id: handle for handle, user_id in _people(lines).items()}
    messages = [
        {
            "id": handle,
            "who": handles[line.message.user_id],
            "day": day_of(line.message.time, zone),
            "to_bot": line.to_bot,
            "text": line.spoken[:_LINE_LENGTH],
        }
        | (
            {"mentions": named}
            if (named := [handles[each] for each in line.message.mentions if each in handles])
            else {}
        )
        for handle, line in _numbered(lines).items()
    ]
    instructions = template("insight_core.memory", "extract.txt").render()
    return Prompt(
        instructions, json.dumps({"messages": messages}, ensure_ascii=False), _MAX_TOKENS, json=True
    )


def read_findings(answer: str) -> list[Finding]:
    try:
        return _Answer.model_validate(json_object(answer)).items
    except ValidationError:
        raise UnusableAnswer("the answer has no list of items") from None


def cited_lines(finding: Finding, lines: Sequence[Line]) -> list[Line]:
    """Empty if it cites anything that was not in the batch."""
    numbered = _numbered(lines)
    return [numbered[each] for each in finding.sources] if numbered.keys() >= set(finding.sources) else []


def file_finding(
    connection: Connection,
    finding: Finding,
    lines: Sequence[Line],
    chat_id: int,
    place: Place,
    settings: Settings,
) -> Memory | None:
    """None if it lacks what its kind needs, such as a subject from the batch, or fails the filter."""
    cited, subject = cited_lines(finding, lines), _people(lines).get(finding.about or "")
    authors = {line.message.user_id for line in cited}
    sources = {SourceMessage(chat_id, line.message.seq, line.message.user_id) for line in cited}
    draft = Memory(
        place=place,
        subject=subject or "",
        author=min(authors) if len(authors) == 1 else "",
        topic=finding.topic,
        text=finding.text,
        detail=" / ".join(line.spoken[:_LINE_LENGTH] for line in cited),
        affect=finding.affect,
        time=max(line.message.time for line in cited),
    )
    if subject and subject not in authors and finding.kind in ("event", "fact"):
        return None  # others' word about a member
    if hazard_of(connection, _as_filed(draft, finding), settings):
        if finding.kind != "relation":
            return None
        draft = replace(draft, text="")  # the change of standing needs no words
    match finding.kind:
        case "event" if subject and finding.text:
            due = (
                {}
                if finding.follow_up_days is None
                else {"follow_up": draft.time + finding.follow_up_days * DAY}
            )
            event = replace(draft, attributes=due)
            return remember(connection, event, settings.memory, sources, correction=finding.correction)
        case "fact" if subject and finding.text and finding.topic:
            until = finding.until and datetime.combine(finding.until, time.max, settings.timezone).timestamp()
            return add_fact(
                connection,
                replace(draft, attributes={"until": until} if until else {}),
                sources,
                single=finding.single,
            )
        case "relation" if draft.is_firsthand:
            return adjust_relation(
                connection,
                draft,
                sources,
                trust=finding.trust,
                closeness=finding.closeness,
                mended=finding.mended,
            )
        case "skill" if finding.text and any(finding.keywords):
            return add_skill(connection, replace(draft, subject=draft.author), finding.keywords, sources)
        case "gap" if finding.text:
            return add_gap(connection, draft, sources)
    return None


def _as_filed(draft: Memory, finding: Finding) -> Memory:
    """A skill or a gap is the speaker's, whoever the model said that it is about."""
    is_speakers = finding.kind in ("skill", "gap")
    return replace(draft, layer=Layer(finding.kind), subject=draft.author if is_speakers else draft.subject)


def _numbered(lines: Sequence[Line]) -> dict[str, Line]:
    return {f"m{number}": line for number, line in enumerate(lines, start=1)}


def _people(lines: Sequence[Line]) -> dict[str, str]:
    speakers = dict.fromkeys(line.message.user_id for line in lines)
    return {f"p{number}": user_id for number, user_id in enumerate(speakers, start=1)}
