"""How near a real model's replies come to people's habits, with each part of the style.

python -m bench.real_model.style --url http://127.0.0.1:8000/v1 --data DIR --keep DIR [--logs NAME ...]

The endpoint is `scoring_server.py`. Several processes may share `--keep`, each with its own logs and server.
With no `--url`, what is kept is only scored.
"""

import argparse
import asyncio
import gzip
import json
import random
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from math import exp, sqrt
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any

from bench.measure import report, scratch_home
from bench.real_model.kept_answers import KeptAnswers
from bench.real_model.rig import LOGS, Row
from chat_runtime.comparison import held_out_bot
from chat_runtime.turn.context import ContextBuilder, TurnContext
from insight_cli.history import import_file
from insight_core.admin.evaluations import read_holdout
from insight_core.base.settings import Settings
from insight_core.db.chats import Chat
from insight_core.pipeline.record import GroupRecord
from insight_core.pipeline.stages.style_evaluations import latest_exchanges
from insight_core.style.evaluation.exchanges import Exchange
from insight_core.style.evaluation.holdout import Holdout
from insight_core.style.voice.documents import Voice
from insight_core.style.voice.habits import distance, gaps, habits_of
from insight_core.style.voice.traits import Habit, written_lines
from insight_core.workspace import Workspace
from tests.support.chat import group, sweep

TURNS = 64
CONDITIONS = {
    "no style": {"voice": False, "examples": False},
    "card": {"voice": True, "examples": False},
    "card and examples": {"voice": True, "examples": True},
}
_LEARNED, _JUDGED, _LEFT_OUT = 20_000, 1000, 1500
_LEARNED_FOR_DEV = {"forum-game": 8000}  # its later rows are learned from for `test`
# The model is slow, so it is shown two earlier lines and a short message. No reply is chosen by its words.
# No example is skipped for what the bot said lately, so that no prompt depends on an earlier answer.
_SETTINGS = {
    "turn": {"context_messages": 3},
    "guidance": {"recent_replies": 0},
    "llm": {"backoff_seconds": 0},
}
_LONGEST_TRIGGER = 80
_DRAWS = 200


@dataclass
class Trial:
    """One log's replies, by who wrote them."""

    people: list[str]
    other_people: list[str]  # the judged exchanges that the model was not given
    replies: dict[str, list[str]] = field(default_factory=dict)
    likelihoods: dict[str, list[Row]] = field(default_factory=dict)
    prompt_tokens: dict[str, list[int]] = field(default_factory=dict)


def split(data: Path, log: str, part: str) -> tuple[list[Row], list[Row]]:
    """The rows to learn from, and those to judge on."""
    with gzip.open(data / f"{log}.messages.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    if part == "dev":
        end = _LEARNED_FOR_DEV.get(log, _LEARNED)
        return rows[:end], rows[end : end + _JUDGED]
    later = rows[-_LEFT_OUT:]
    with_words = [index for index, row in enumerate(later) if written_lines(row["plain_text"])]
    return rows[-_LEFT_OUT - _LEARNED : -_LEFT_OUT], later[: with_words[:_JUDGED][-1] + 1]


def learn(workspace: Workspace, past: list[Row], judged: list[Row]) -> tuple[Chat, Holdout]:
    """Holds out every exchange of the judged rows."""
    file, ends = workspace.home.root / "history.jsonl", []
    for rows in (past, judged):
        file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        import_file(workspace, file)
        sweep(workspace)
        ends.append(group(workspace, str(rows[0]["group_id"])))
    before, chat = ends
    with workspace.store.read() as connection:
        found = latest_exchanges(GroupRecord(workspace, connection, chat), len(judged))
    return chat, read_holdout(workspace, chat, sum(each.trigger.seq > before.last_seq for each in found))


def spread(exchanges: Sequence[Exchange], count: int) -> list[Exchange]:
    short = [each for each in exchanges if len(each.trigger.text) <= _LONGEST_TRIGGER]
    return [short[index * len(short) // count] for index in range(count)]


def finishing_by(voice: Voice | None) -> type[ContextBuilder]:
    """The bot finishes whenever it has a card. This parts the two, and changes no prompt."""

    class Builder(ContextBuilder):
        async def build(self, *arguments: Any, **options: Any) -> TurnContext:
            return replace(await super().build(*arguments, **options), finishing=voice)

    return Builder


async def run(log: str, chosen: argparse.Namespace) -> Trial:
    past, judged = split(chosen.data, log, chosen.part)
    with scratch_home() as home, Workspace.open(home, Settings(**_SETTINGS)) as opened:
        workspace = replace(opened, clock=lambda: judged[-1]["time"])
        chat, holdout = learn(workspace, past, judged)
        turns = spread(holdout.exchanges, len(range(LOGS.index(log), chosen.turns, len(LOGS))))
        trial = Trial(
            [each.reply for each in turns], [each.reply for each in holdout.exchanges if each not in turns]
        )
        # By condition, since the server reuses only what a request shares with the one before it.
        for (condition, parts), finishing in product(CONDITIONS.items(), (False, True)):
            gate, replies, likelihoods = KeptAnswers(workspace, chosen.url, chosen.keep), [], []
            builder = finishing_by(holdout.voice if finishing else None)
            with held_out_bot(workspace.settings, chat, holdout, gate, builder=builder, **parts) as bot:
                for number, exchange in enumerate(turns, 1):
                    first = len(gate.prompts)
                    replies.append(await bot.answer(exchange))
                    likelihoods.append(gate.likelihood(gate.prompts[first], exchange.reply))
                    print(f"{log}, {condition}: {number} of {len(turns)}", file=sys.stderr, flush=True)
            trial.replies[f"{condition}, finished" if finishing else condition] = replies
            trial.likelihoods[condition], trial.prompt_tokens[condition] = likelihoods, gate.prompt_tokens
    columns = {"message": [each.trigger.text for each in turns], "people": trial.people, **trial.replies}
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    transcript = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (chosen.keep / f"{log}.{chosen.part}.jsonl").write_text(transcript, encoding="utf-8")
    return trial


def between(replies: Iterable[str], others: Iterable[str]) -> float:
    return distance(habits_of(replies), habits_of(others))


def noise(trial: Trial) -> tuple[float, float]:
    """How far as many other people's replies are from these turns' replies, and from all the rest."""
    rng, pool, size = random.Random(0), trial.other_people, len(trial.people)
    draws = [rng.sample(pool, len(pool)) for _ in range(_DRAWS)]
    return (
        fmean(between(drawn[:size], trial.people) for drawn in draws),
        fmean(between(drawn[:size], [*drawn[size:], *trial.people]) for drawn in draws),
    )


def summarize(trials: dict[str, Trial]) -> None:
    def by_log(name: str, figures: Sequence[float], plain: Sequence[float]) -> None:
        each = ", ".join(f"{figure:.3f}" for figure in figures)
        report(f"  {name}", f"{fmean(figures):.3f} ({each}); {fmean(figures) / fmean(plain):.2f} of no style")

    logs = trials.values()
    names, floors = [*next(iter(logs)).replies], [*map(noise, logs)]
    references = {
        "the real replies to these turns": [trial.people for trial in logs],
        "the real replies of all judged rows": [[*trial.people, *trial.other_people] for trial in logs],
    }
    for index, (reference, people) in enumerate(references.items()):
        print(f"Distance from {reference}: the mean ({', '.join(trials)})")
        found = {name: [*map(between, (trial.replies[name] for trial in logs), people)] for name in names}
        for name, figures in (found | {"other people": [floor[index] for floor in floors]}).items():
            by_log(name, figures, found["no style"])

    print(f"Replies sent, of {sum(len(trial.people) for trial in logs)}; gaps in {', '.join(Habit)}")
    for name in names:
        apart = [gaps(habits_of(trial.replies[name]), habits_of(trial.people)) for trial in logs]
        sent = sum(bool(reply) for trial in logs for reply in trial.replies[name])
        means = " ".join(f"{fmean(each[habit] for each in apart):.2f}" for habit in Habit)
        report(f"  {name}", f"{sent}; {means}")

    print("The real reply's likelihood, against no style: a reply (95% interval); a token; turns that gain")
    plain = [each for trial in logs for each in trial.likelihoods["no style"]]
    for name in [*CONDITIONS][1:]:
        styled = [each for trial in logs for each in trial.likelihoods[name]]
        gains = [
            one["log_probability"] - other["log_probability"]
            for one, other in zip(styled, plain, strict=True)
        ]
        mean, margin = fmean(gains), 1.96 * stdev(gains) / sqrt(len(gains))
        a_token = exp(sum(gains) / sum(each["tokens"] for each in plain))
        a_reply = f"{exp(mean):.3g}x ({exp(mean - margin):.3g} to {exp(mean + margin):.3g})"
        report(f"  {name}", f"{a_reply}; {a_token:.2f}x; {sum(gain > 0 for gain in gains)} of {len(gains)}")
    tokens = (median(each for trial in logs for each in trial.prompt_tokens[name]) for name in CONDITIONS)
    report(f"Median prompt tokens: {'; '.join(CONDITIONS)}", "; ".join(f"{each:.0f}" for each in tokens))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.real_model.style", description=__doc__)
    parser.add_argument("--url", help="the endpoint of scoring_server.py")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--keep", type=Path, required=True, help="the folder of answers and transcripts")
    parser.add_argument("--part", choices=("dev", "test"), default="test", help="tune against dev")
    parser.add_argument("--logs", nargs="+", choices=LOGS, default=LOGS)
    parser.add_argument("--turns", type=int, default=TURNS, help="shared among all three logs")
    chosen = parser.parse_args()
    if chosen.turns < 2 * len(LOGS):
        parser.error("--turns must leave each log at least two")
    summarize({log: asyncio.run(run(log, chosen)) for log in chosen.logs})


if __name__ == "__main__":
    main()
