"""Each asset as a view of the database: its file's content, and counts that hold no chat text."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from insight_core.base.clock import DAY
from insight_core.base.files import digest
from insight_core.base.messages.model import Speaker
from insight_core.base.messages.speakers import Speakers
from insight_core.db import pairs as pair_store
from insight_core.db.chats import Chat
from insight_core.db.history import count_messages, read_window
from insight_core.experiment.judging import read_verdict
from insight_core.experiment.verdicts import VERDICT_FILE, Verdict
from insight_core.lexicon.building import Survey
from insight_core.lexicon.documents import LEXICON_FILE
from insight_core.models.pairs import Candidate, PairKind
from insight_core.pipeline.local_labelling import current_labeller
from insight_core.pipeline.options import Asset
from insight_core.pipeline.status import GroupStatus, group_status
from insight_core.protocols.documents import PROTOCOLS_FILE
from insight_core.protocols.history import learn_protocols
from insight_core.style.bans import Review
from insight_core.style.documents import EXAMPLES_FILE, PROFILES_FILE, REPLY_SHAPE_FILE, ExampleRow, Profiles
from insight_core.style.profile import build_profile, example_row
from insight_core.style.shape import build_shape
from insight_core.style.standing import read_review
from insight_core.workspace import Workspace


@dataclass(frozen=True)
class Report:
    """What may be told of an asset."""

    version: str
    figures: Mapping[str, float | str]
    tables: Mapping[str, Mapping[Any, int]]

    @property
    def fingerprint(self) -> str:
        tables = {title: sorted(table.items()) for title, table in self.tables.items()}
        return digest(repr((self.version, self.figures, tables)).encode())


@dataclass(frozen=True)
class Built:
    content: bytes
    figures: Mapping[str, float | str]
    tables: Mapping[str, Mapping[Any, int]] = field(default_factory=dict)

    def report(self) -> Report:
        return Report(digest(self.content), self.figures, self.tables)


class GroupRecord:
    """One group's rows, each kind read at most once."""

    def __init__(self, workspace: Workspace, connection: Connection, chat: Chat) -> None:
        self.workspace = workspace
        self.connection = connection
        self.chat = chat
        self.settings = workspace.settings.for_group(chat.group_id)

    @cached_property
    def speakers(self) -> Speakers:
        return self.workspace.speakers(self.connection, self.chat.group_id)

    @cached_property
    def status(self) -> GroupStatus:
        return group_status(self.connection, self.chat)

    @cached_property
    def review(self) -> Review:
        return read_review(self.connection, self.chat)

    @cached_property
    def examples(self) -> list[ExampleRow]:
        allows = self.review.allows
        return [row for row in self.accepted if allows(row.example_id, (row.trigger_text, row.reply_text))]

    @cached_property
    def usable(self) -> list[ExampleRow]:
        """The examples that a profile may draw on."""
        required, approved = self.settings.profile.require_approval, self.review.approved_examples
        return [row for row in self.examples if not required or row.example_id in approved]

    @cached_property
    def accepted(self) -> list[ExampleRow]:
        """The examples before the operator's rulings."""
        chat, profile = self.chat, self.settings.profile
        since = chat.newest_time - profile.expiry_days * DAY
        return [
            example_row(chat.bot_id, chat.group_id, example)
            for example in pair_store.read_examples(self.connection, chat.id, since, profile.min_examples)
            if self._still_allowed(example.source)
        ]

    @cached_property
    def verdict(self) -> Verdict:
        return read_verdict(self.workspace, self.connection, self.chat)

    def _still_allowed(self, pair: Candidate) -> bool:
        """The blocklist and the list of bots may have grown since the pair was found."""
        asker = Speaker.OWN_BOT if pair.kind is PairKind.SELF_REFLECTION else Speaker.HUMAN
        safety = self.workspace.safety(self.chat.group_id)
        return (
            self.speakers.of(pair.reply_user_id) is Speaker.HUMAN
            and self.speakers.of(pair.trigger_user_id) is asker
            and not (safety.hazard(pair.reply_text) or safety.hazard(pair.trigger_text))
        )


def _messages(group: GroupRecord) -> Built:
    count = count_messages(group.connection, group.chat)
    return Built(f"{group.chat.last_seq}:{count}".encode(), {"messages": count})


def _candidate_pairs(group: GroupRecord) -> Built:
    # pandas takes half a second and 90 MB to load, which a rebuild of the other files is spared.
    from insight_core.style.pair_table import pairs_as_parquet

    pairs = pair_store.newest_pairs(group.connection, group.chat.id, group.settings.pairs.pool_size)[::-1]
    return Built(
        pairs_as_parquet(pairs),
        {"pairs": len(pairs), "quoted": sum(pair.quoted for pair in pairs)},
        {"Messages": group.status.funnel, "Kind": Counter(pair.kind for pair in pairs)},
    )


def _labeled_examples(group: GroupRecord) -> Built:
    stale = pair_store.count_stale(
        group.connection, group.chat.id, current_labeller(group.workspace.settings)
    )
    return Built(
        "".join(row.model_dump_json() + "\n" for row in group.examples).encode(),
        {"state": group.status.state.value, "examples": len(group.examples), "stale_labels": stale},
        {"Pairs": group.status.pairs, "Labeller": Counter(row.label.labeller for row in group.examples)},
    )


def _style_profiles(group: GroupRecord) -> Built:
    profile = build_profile(group.chat.bot_id, group.chat.group_id, group.usable, group.settings.profile)
    return Built(
        Profiles(profiles=[profile]).model_dump_json().encode(),
        {
            "examples": profile.sample_count,
            "direct_pairs": len(profile.direct_pairs),
            "injectable_patterns": sum(pattern.injectable for pattern in profile.behavior_patterns),
            "injectable_habits": sum(habit.injectable for habit in profile.continuation_patterns),
        },
        {
            "Action": profile.action_counts,
            "Relation": profile.relation_counts,
            "Form": profile.form_counts,
            "Intensity": profile.intensity_counts,
        },
    )


def _reply_shapes(group: GroupRecord) -> Built:
    chat, settings = group.chat, group.settings.shape
    window = read_window(group.connection, chat, group.speakers, settings)
    shape = build_shape(
        chat.bot_id, chat.group_id, window.messages, settings, group.workspace.settings.timezone
    )
    return Built(
        shape.model_dump_json().encode(),
        {"messages": shape.message_count, "reply_max_length": shape.reply_max_length},
        {
            "Median": {
                "characters a bubble": shape.bubble_length.p50,
                "bubbles a turn": shape.bubbles_per_turn.p50,
                "seconds to an answer": shape.answer_seconds.p50,
            }
        },
    )


def _protocol_patterns(group: GroupRecord) -> Built:
    safety = group.workspace.safety(group.chat.group_id)
    found = learn_protocols(group.connection, group.chat, group.speakers, safety, group.settings.protocols)
    return Built(
        found.model_dump_json().encode(), {"patterns": len(found.patterns), "ready": len(found.ready())}
    )


def _group_lexicon(group: GroupRecord) -> Built:
    lexicon = Survey(group.workspace, group.connection, group.chat, group.speakers).document()
    return Built(
        lexicon.model_dump_json().encode(),
        {
            "terms": len(lexicon.terms),
            "trending": sum(term.trending_until is not None for term in lexicon.terms),
            "explained": sum(term.meaning is not None for term in lexicon.terms),
        },
    )


def _exposure_outcomes(group: GroupRecord) -> Built:
    counts = _outcome_counts(group.verdict)
    return Built(repr(counts).encode(), counts)


def verdict_view(verdict: Verdict) -> Built:
    figures = {"state": verdict.state.value, "reason": verdict.reason}
    return Built(verdict.model_dump_json().encode(), figures, {"Outcome": _outcome_counts(verdict)})


def _outcome_counts(verdict: Verdict) -> dict[str, int]:
    return {
        f"{name}_{kind}": getattr(arm, kind)
        for name, arm in {"injected": verdict.injected, "control": verdict.control}.items()
        for kind in ("group_days", "turns", "follow_ups", "negatives")
    }


@dataclass(frozen=True)
class View:
    file: str | None
    build: Callable[[GroupRecord], Built]


VIEWS = {
    Asset.MESSAGES: View(None, _messages),
    Asset.CANDIDATE_PAIRS: View("candidate_pairs.parquet", _candidate_pairs),
    Asset.LABELED_EXAMPLES: View(EXAMPLES_FILE, _labeled_examples),
    Asset.STYLE_PROFILES: View(PROFILES_FILE, _style_profiles),
    Asset.REPLY_SHAPES: View(REPLY_SHAPE_FILE, _reply_shapes),
    Asset.PROTOCOL_PATTERNS: View(PROTOCOLS_FILE, _protocol_patterns),
    Asset.GROUP_LEXICON: View(LEXICON_FILE, _group_lexicon),
    Asset.EXPOSURE_OUTCOMES: View(None, _exposure_outcomes),
    Asset.EXPERIMENT_VERDICTS: View(VERDICT_FILE, lambda group: verdict_view(group.verdict)),
}
