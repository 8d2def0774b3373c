"""Habits as the rows of a table, which the command and the console both show."""

from insight_core.style.evaluation.documents import Comparison, Writing
from insight_core.style.voice.traits import Ending

WRITERS = ("people", "plain", "styled")


def habit_rows(comparison: Comparison) -> list[dict[str, str]]:
    columns = {writer: habit_column(getattr(comparison, writer)) for writer in WRITERS}
    return [
        {"habit": habit, **{writer: column[habit] for writer, column in columns.items()}}
        for habit in columns["people"]
    ]


def habit_column(writing: Writing) -> dict[str, str]:
    habits = writing.habits
    shares = {
        "traditional_script": habits.traditional,
        **{f"ending_{each}": habits.endings[each] for each in Ending},
        "particles": habits.particles,
        "laughter": habits.laughter,
        "emoji": habits.emoji,
        "forms_of_address": habits.address,
        "english": habits.english,
    }
    return {
        "replies": str(writing.replies),
        "characters_a_line": f"{habits.length:.1f}",
        "lines_a_reply": f"{habits.bubbles:.2f}",
        **{name: f"{share:.0%}" for name, share in shares.items()},
        "distance": shown(writing.distance),
    }


def shown(distance: float | None) -> str:
    return "-" if distance is None else f"{distance:.3f}"
