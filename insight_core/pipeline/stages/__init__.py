"""The table of a group's assets. Dagster, the rebuild, backups, rebinding and erasure all read it."""

from pkgutil import resolve_name

from insight_core.pipeline.stage import Cadence, Stage

# Each is a module of this package. Upstream comes first.
_NAMES = (
    "candidate_pairs",
    "labeled_examples",
    "style_profiles",
    "reply_shapes",
    "protocol_patterns",
    "group_lexicon",
    "voice_profiles",
    "style_evaluations",
    "experiment_verdicts",
)
STAGES: dict[str, Stage] = {name: resolve_name(f"{__name__}.{name}:STAGE") for name in _NAMES}


def with_cadence(cadence: Cadence) -> frozenset[str]:
    return frozenset(name for name, stage in STAGES.items() if stage.cadence is cadence)


def undeferred() -> list[str]:
    return [name for name, stage in STAGES.items() if not stage.deferred]


def downstream_of(asset: str) -> set[str]:
    """The stages to rebuild as soon as `asset` changes. A deferred one passes nothing on."""
    changed = {asset}
    for name in undeferred():
        if changed.intersection(STAGES[name].upstream):
            changed.add(name)
    return changed - {asset}
