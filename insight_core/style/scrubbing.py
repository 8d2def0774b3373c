"""Taking withdrawn messages out of profiles that cannot be built again."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from insight_core.base.files import write_if_changed
from insight_core.base.settings.learning import CURRENT, V2
from insight_core.style.backups import version_of
from insight_core.style.documents import DirectPair, Pattern, Profile, Profiles
from insight_core.style.v2_profiles import V2Profiles


@dataclass(frozen=True)
class Traces:
    """What some messages may have left in a profile."""

    example_ids: Collection[str]
    texts: Collection[str]
    user_ids: Collection[str]

    def are_in(self, pair: DirectPair) -> bool:
        return (
            pair.source_example_id in self.example_ids
            or pair.trigger_text in self.texts
            or pair.reply_text in self.texts
        )


def scrub(path: Path, traces: Traces) -> None:
    """A file that cannot be read cannot be cleaned, so it is deleted."""
    content = path.read_bytes()
    version = version_of(content)
    if version == CURRENT:
        profiles = [_without(each, traces) for each in Profiles.model_validate_json(content).profiles]
        write_if_changed(path, Profiles(profiles=profiles).model_dump_json().encode())
    elif version == V2:
        write_if_changed(path, _v2_without(content, traces))
    else:
        path.unlink()


def _without(profile: Profile, traces: Traces) -> Profile:
    return profile.model_copy(
        update={
            "direct_pairs": [pair for pair in profile.direct_pairs if not traces.are_in(pair)],
            "behavior_patterns": [_pattern_without(each, traces) for each in profile.behavior_patterns],
            "continuation_patterns": [
                _pattern_without(each, traces) for each in profile.continuation_patterns
            ],
            "direct_triggers": [
                trigger
                for trigger in profile.direct_triggers
                if trigger.trigger_text not in traces.texts
                and not any(each in traces.example_ids for each in trigger.source_example_ids)
            ],
        }
    )


def _pattern_without[AnyPattern: Pattern](pattern: AnyPattern, traces: Traces) -> AnyPattern:
    """Every list in a pattern holds triggers, example ids or user ids."""
    gone = {*traces.texts, *traces.example_ids, *traces.user_ids}
    lists = {
        name: [each for each in values if each not in gone]
        for name, values in pattern
        if isinstance(values, list)
    }
    injectable = pattern.injectable and bool(lists["source_example_ids"])
    return pattern.model_copy(update={**lists, "injectable": injectable})


def _v2_without(content: bytes, traces: Traces) -> bytes:
    """If it holds the words anywhere, only the part that we read is kept."""
    everything = json.dumps(json.loads(content), ensure_ascii=False)
    if not any(json.dumps(text, ensure_ascii=False)[1:-1] in everything for text in traces.texts):
        return content
    entries = [
        entry.model_copy(update={"direct_pairs": [p for p in entry.direct_pairs if not traces.are_in(p)]})
        for entry in V2Profiles.model_validate_json(content).profiles
    ]
    return V2Profiles(profiles=entries).model_dump_json().encode()
