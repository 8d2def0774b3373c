"""How well what a group has taught fits what its people said next."""

from insight_core.base.messages.times import latest_believable
from insight_core.db import pairs as pair_store
from insight_core.db.history import read_by_seq
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stage import Built, Cadence, Stage, columns_of
from insight_core.pipeline.stages.reply_shapes import shape_of
from insight_core.pipeline.stages.voice_profiles import voice_of
from insight_core.style.evaluation.documents import EVALUATION_FILE, Evaluation
from insight_core.style.evaluation.exchanges import Exchange, exchanges_of, is_real, seqs_around
from insight_core.style.evaluation.holdout import Holdout
from insight_core.style.evaluation.scoring import evaluate
from insight_core.style.profile import build_profile, example_id

_PAIRS_READ = 10  # for each exchange that is wanted
_FEWEST_PAIRS_READ = 1000


def latest_exchanges(group: GroupRecord, wanted: int) -> list[Exchange]:
    """Oldest first, and none that holds what the group may not teach."""
    chat, limit = group.chat, max(_FEWEST_PAIRS_READ, wanted * _PAIRS_READ)
    pairs = [
        pair
        for pair in pair_store.newest_pairs(group.connection, chat.id, limit)
        if is_real(pair)
        and pair.time <= latest_believable(group.now)
        and group.still_allowed(pair)
        and group.review.allows(example_id(chat.group_id, pair.reply_seq), [pair.trigger_text])
    ]
    seqs = {seq for pair in pairs for seq in seqs_around(pair, group.settings)}
    found = exchanges_of(pairs, read_by_seq(group.connection, chat, group.speakers, seqs), group.settings)
    return [each for each in found if all(map(group.may_quote, each.reply.split("\n")))][-wanted:]


def hold_out(group: GroupRecord) -> Holdout:
    """At most half of the exchanges, so that a small group has some left to learn from."""
    found = latest_exchanges(group, 2 * group.held_out_turns)
    turns = len(found) // 2
    earlier, latest = found[len(found) - 2 * turns : len(found) - turns], found[len(found) - turns :]
    past = group.as_of(latest[0].trigger.time - 1) if latest else group
    return Holdout(
        exchanges=latest,
        earlier_replies=[each.reply for each in earlier],
        profile=build_profile(past.chat.bot_id, past.chat.group_id, past.usable, past.settings.profile),
        voice=voice_of(past),
        shape=shape_of(past),
        review=group.review,
    )


def build(group: GroupRecord) -> Built:
    evaluation = evaluate(hold_out(group), group.settings, group.safety)
    figures = evaluation.model_dump(exclude={"schema_version", "samples"}, exclude_none=True)
    return Built(evaluation.model_dump_json().encode(), 1, figures)


STAGE = Stage(
    name="style_evaluations",
    description="One row is how the style learned before the group's latest exchanges fits them. "
    "No sweep makes it: materialize it here, or run `insight evaluate`.",
    upstream=("style_profiles", "voice_profiles", "messages"),
    cadence=Cadence.REQUEST,
    columns=columns_of(Evaluation),
    lineage={
        **{each: ["messages.text", "messages.quote_id"] for each in ("turns", "people_distance")},
        **{
            each: ["style_profiles.direct_pairs", "messages.text"]
            for each in ("coverage", "close_coverage", "examples_used", "nearness", "nearness_by_chance")
        },
        **{each: ["style_profiles.direct_pairs"] for each in ("learned_pairs", "samples")},
        "voice_distance": ["voice_profiles.habits", "messages.text"],
    },
    file=EVALUATION_FILE,
    build=build,
)
