"""How the group writes."""

from collections.abc import Iterator
from contextlib import closing

from insight_core.base.messages.model import Speaker
from insight_core.db.lexicon import Line, read_glosses, stream_lines
from insight_core.lexicon.catchphrases import find_catchphrases
from insight_core.lexicon.word_filter import WordFilter
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stage import Built, Stage, columns_of
from insight_core.style.voice.documents import VOICE_FILE, Voice
from insight_core.style.voice.learning import learn_voice
from insight_core.style.voice.sample import checkpoint, fair_sample

_FURTHEST_BACK = 50_000  # messages, which it takes only to get past a flood or in a group of few people


def voice_of(group: GroupRecord) -> Voice:
    connection, chat, settings = group.connection, group.chat, group.settings
    until = group.present if group.until is None else group.until
    seen: list[Line] = []
    word_filter = WordFilter(connection, chat, settings, group.speakers, group.safety, seen)

    def spoken() -> Iterator[Line]:
        for line in newest_first:
            seen.append(line)
            if word_filter.may_teach(line.user_id):
                yield line

    lines = stream_lines(connection, chat.id, until, checkpoint(chat.last_seq), _FURTHEST_BACK)
    with closing(lines) as newest_first:
        sample = fair_sample(spoken(), settings.shape.turn_gap_seconds)
    phrases = {}
    if sample and not settings.profile.require_approval:  # a phrase has no place to be approved
        from_bots = (line.text for line in seen if group.speakers.of(line.user_id) is Speaker.OTHER_BOT)
        phrases = find_catchphrases(sample, read_glosses(connection, chat.id), word_filter, from_bots)
    return learn_voice(sample, phrases, word_filter.may_tell)


def build(group: GroupRecord) -> Built:
    voice = voice_of(group)
    figures = {"lines": voice.habits.lines, "phrases": len(voice.phrases), "card_characters": len(voice.card)}
    return Built(voice.model_dump_json().encode(), int(bool(voice.card)), figures)


STAGE = Stage(
    name="voice_profiles",
    description="One row is how the group writes: each habit with its rate, and the card that tells a model.",
    upstream=("messages", "group_lexicon", "operator_rulings"),
    columns=columns_of(Voice),
    lineage={
        **{each: ["messages.text", "messages.user_id"] for each in ("habits", "chinese", "forms")},
        **{each: ["messages.text", "messages.user_id", "group_lexicon.kind"] for each in ("phrases", "card")},
    },
    file=VOICE_FILE,
    build=build,
)
