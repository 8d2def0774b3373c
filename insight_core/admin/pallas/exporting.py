"""Writing every group's examples and profile as one Pallas-Bot folder."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from insight_core.admin.pallas.formats import (
    HUMAN_PAIR,
    MAX_REPLY_LENGTH,
    PallasExample,
    PallasLabel,
    as_integer,
)
from insight_core.base.errors import InputError
from insight_core.base.files import write_if_changed
from insight_core.base.settings.learning import ProfileSettings
from insight_core.db.chats import Chat, all_groups
from insight_core.models.pairs import PairKind
from insight_core.pipeline.record import GroupRecord
from insight_core.style.documents import EXAMPLES_FILE, PROFILES_FILE, ExampleRow, Pattern
from insight_core.style.profile import build_profile
from insight_core.workspace import Workspace

# Without it, Pallas-Bot would take the profiles' pairs in again as examples of unknown origin.
MARKER_FILE = "legacy_profiles_migrated_v2.json"

# Pallas-Bot's limits.
_DIRECT_PAIRS = 6
_SHORT_LIST = 3
_TRIGGER_LENGTH = 80
_BUBBLE_COUNTS = 100
_SEGMENT_LENGTHS = 300


@dataclass
class PallasExport:
    groups: int = 0
    examples: int = 0
    unfit_examples: int = 0  # too long, or by someone whose id is no integer
    unfit_groups: list[str] = field(default_factory=list)


def export_folder(workspace: Workspace, folder: Path, *, force: bool = False) -> PallasExport:
    if folder.resolve().is_relative_to(workspace.home.groups.resolve()):
        raise InputError(f"{folder} is among this home's own files. Choose another folder.")
    for name in () if force else (EXAMPLES_FILE, PROFILES_FILE):
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists. Pass --force to replace it.")
    report, profiles = PallasExport(), []
    lines: list[tuple[int, str, str]] = []
    with workspace.store.read() as connection:
        for chat in all_groups(connection):
            if as_integer(chat.bot_id) is None or as_integer(chat.group_id) is None:
                report.unfit_groups.append(chat.key)
                continue
            group = GroupRecord(workspace, connection, chat)
            human = [row for row in group.usable if row.pair_kind is not PairKind.SELF_REFLECTION]
            rows = [_renamed(row) for row in human if _fits(row)]
            report.unfit_examples += len(human) - len(rows)
            if rows:
                profiles.append(_profile(chat, rows, group.settings.profile))
                lines += [(row.created_at, row.example_id, _example(row).model_dump_json()) for row in rows]
    merged = json.dumps(
        {"schema_version": 3, "profiles": profiles}, ensure_ascii=False, separators=(",", ":")
    )
    if not (folder / MARKER_FILE).exists():
        write_if_changed(folder / MARKER_FILE, b"{}")
    write_if_changed(folder / EXAMPLES_FILE, "".join(f"{line}\n" for *_, line in sorted(lines)).encode())
    write_if_changed(folder / PROFILES_FILE, merged.encode())
    report.groups, report.examples = len(profiles), len(lines)
    return report


def _fits(row: ExampleRow) -> bool:
    authors = (row.trigger_user_id, row.reply_user_id)
    return len(row.reply_text) <= MAX_REPLY_LENGTH and all(map(as_integer, authors))


def _renamed(row: ExampleRow) -> ExampleRow:
    message_id = row.reply_message_id or f"example-{row.example_id.rpartition(':')[2]}"
    return row.model_copy(update={"example_id": f"{row.group_id}:{message_id}:{row.bot_id}"})


def _example(row: ExampleRow) -> PallasExample:
    return PallasExample(
        **row.model_dump(include={"example_id", "created_at", "scene", "trigger_text", "reply_text"}),
        bot_id=int(row.bot_id),
        group_id=int(row.group_id),
        label=PallasLabel(
            interaction_actions=[row.label.action],
            semantic_relations=[row.label.relation],
            intensity=row.label.intensity,
            forms=[row.label.form],
        ),
        source_kind=HUMAN_PAIR,
        trigger_user_id=int(row.trigger_user_id),
        reply_user_id=int(row.reply_user_id),
        pair_relation="quoted" if row.pair_relation == "quoted" else "adjacent",
        pair_kind=row.pair_kind,
    )


def _profile(chat: Chat, rows: Sequence[ExampleRow], settings: ProfileSettings) -> dict[str, Any]:
    ours = build_profile(chat.bot_id, chat.group_id, rows, settings)
    shared = {"schema_version", "scene", "updated_at", "human_only", "sample_count"}
    quoted = {row.trigger_text for row in rows if row.pair_relation == "quoted"}
    return ours.model_dump(mode="json", include=shared | {"intensity_counts", "form_counts"}) | {
        "bot_id": int(chat.bot_id),
        "group_id": int(chat.group_id),
        "direct_pairs": [pair.model_dump() for pair in ours.direct_pairs[-_DIRECT_PAIRS:]],
        "direct_examples": [pair.reply_text for pair in ours.direct_pairs[-_SHORT_LIST:]],
        "interaction_actions": list(ours.action_counts)[:_SHORT_LIST],
        "semantic_relations": list(ours.relation_counts)[:_SHORT_LIST],
        # An example's reply is one line.
        "rhythm_counts": {"single": ours.sample_count, "multi": 0},
        "bubble_counts": [1] * min(len(rows), _BUBBLE_COUNTS),
        "segment_char_lengths": [len(row.reply_text) for row in rows[-_SEGMENT_LENGTHS:]],
        "common_style_sample_count": ours.sample_count,
        "behavior_patterns": [_pattern(each, quoted) for each in ours.behavior_patterns],
        "continuation_patterns": [_pattern(each, quoted) for each in ours.continuation_patterns],
        # What only Pallas-Bot learns.
        "style_anchor": "",
        "rewrite_seeds": [],
        "persona_affinities": [],
        "behavior_strategies": [],
        "bot_style_sample_count": 0,
        "recent_bot_style_sample_count": 0,
        "visual_sample_count": 0,
        "bot_style_promoted": False,
    }


def _pattern(pattern: Pattern, quoted: set[str]) -> dict[str, Any]:
    entry = pattern.model_dump(mode="json", exclude={"injectable"})
    for name in entry.keys() & {"responder_ids", "quoted_responder_ids", "speaker_ids"}:
        entry[name] = [int(user_id) for user_id in entry[name]]
    for name in entry.keys() & {"representative_triggers", "quoted_triggers"}:
        entry[name] = [text[:_TRIGGER_LENGTH] for text in entry[name] if text in quoted][-_SHORT_LIST:]
    return entry
