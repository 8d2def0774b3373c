"""What each group asset is, and what it is made from."""

import dagster as dg

from insight_core.pipeline.options import FLEET_VERDICT, Asset
from resources.partitions import group_partitions

# One for all, since the lineage page opens with several groups collapsed.
ASSET_GROUP = "group_insight"
REPLY_LINK_MODEL = "reply_link_model"


def _spec(asset: Asset, kinds: set[str], deps: list[str], description: str) -> dg.AssetSpec:
    return dg.AssetSpec(
        asset.value,
        deps=[str(dep) for dep in deps],
        description=description,
        group_name=ASSET_GROUP,
        kinds=kinds,
        partitions_def=group_partitions,
        skippable=True,
    )


GROUP_SPECS = [
    _spec(
        Asset.MESSAGES,
        {"sql"},
        [],
        "One row is one message, however many bots or exports saw it.",
    ),
    _spec(
        Asset.CANDIDATE_PAIRS,
        {"parquet"},
        [Asset.MESSAGES, REPLY_LINK_MODEL],
        "One row is a message and a reply to it that passed the filters, with its rank.",
    ),
    _spec(
        Asset.LABELED_EXAMPLES,
        {"json", "llm"},
        [Asset.CANDIDATE_PAIRS],
        "One row is a pair labelled as a real reply that could be reused.",
    ),
    _spec(
        Asset.STYLE_PROFILES,
        {"json"},
        [Asset.LABELED_EXAMPLES],
        "One entry is how the group answers: concrete pairs, patterns and habits.",
    ),
    _spec(
        Asset.REPLY_SHAPES,
        {"json"},
        [Asset.MESSAGES],
        "How long the group's messages are, in how many bubbles, and when.",
    ),
    _spec(
        Asset.PROTOCOL_PATTERNS,
        {"json"},
        [Asset.MESSAGES],
        "One entry is another bot's prompt and the command that people send back.",
    ),
    _spec(
        Asset.GROUP_LEXICON,
        {"json", "llm"},
        [Asset.MESSAGES],
        "One entry is a trending word or a piece of the group's slang, with its meaning if that is known.",
    ),
    _spec(
        Asset.EXPOSURE_OUTCOMES,
        {"sql"},
        [Asset.STYLE_PROFILES, Asset.PROTOCOL_PATTERNS, Asset.MESSAGES],
        "One row is a delivered reply and how people took it. The exposure_settlement sensor writes them.",
    ),
    _spec(
        Asset.EXPERIMENT_VERDICTS,
        {"json"},
        [Asset.EXPOSURE_OUTCOMES],
        "How the group's replies fare with and without its style, and whether the breaker has tripped.",
    ),
]

FLEET_SPEC = dg.AssetSpec(
    FLEET_VERDICT,
    deps=[Asset.EXPERIMENT_VERDICTS.value],
    description="The verdict over all groups. When it trips, no group gets style injected.",
    group_name=ASSET_GROUP,
    kinds={"json"},
    skippable=True,
)
