"""What sets the bot's rhythm."""

from insight_core.base.messages.times import latest_believable
from insight_core.db.history import read_window
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stage import Built, Cadence, Stage, columns_of
from insight_core.style.documents import REPLY_SHAPE_FILE, ReplyShape
from insight_core.style.shape import build_shape


def shape_of(group: GroupRecord) -> ReplyShape:
    chat, settings = group.chat, group.settings.shape
    window = read_window(group.connection, chat, group.speakers, settings, group.now, group.until)
    dated = [each for each in window.messages if each.time <= latest_believable(group.now)]
    return build_shape(chat.bot_id, chat.group_id, dated, settings, group.deployment.timezone)


def build(group: GroupRecord) -> Built:
    shape = shape_of(group)
    return Built(
        shape.model_dump_json().encode(),
        1,
        {"messages": shape.message_count, "reply_max_length": shape.reply_max_length},
        {
            "Median": {
                "characters a bubble": shape.bubble_length.p50,
                "bubbles a turn": shape.bubbles_per_turn.p50,
                "seconds to an answer": shape.answer_seconds.p50,
            }
        },
    )


STAGE = Stage(
    name="reply_shapes",
    description="One row is how long the group's messages are, in how many bubbles, and when.",
    upstream=("messages",),
    cadence=Cadence.REFRESH,
    columns=columns_of(ReplyShape),
    lineage={
        **{each: ["messages.text"] for each in ("message_length", "bubble_length", "reply_max_length")},
        **{
            each: ["messages.text", "messages.user_id"]
            for each in ("bubbles_per_turn", "rhythm_distribution")
        },
        **{
            each: ["messages.time"]
            for each in ("updated_at", "active_hours", "answer_ratio", "answer_seconds")
        },
    },
    file=REPLY_SHAPE_FILE,
    build=build,
    holds_words=False,
)
