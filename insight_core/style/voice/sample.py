"""The messages that a voice is counted from: the same ones for a long while, and few of any one member's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from insight_core.db.lexicon import Line
from insight_core.style.screening import not_chat
from insight_core.style.voice.traits import written_lines

FEWEST_PEOPLE = 3  # behind anything that a voice tells
_FEWEST_LINES = 40
_MOST_LINES = 2000
_MOST_LINES_EACH = 200
_LONGEST_TURN = 8  # lines
_LONGEST_MESSAGE = 300  # characters; anything longer was pasted
_STEPS = (1000, 500, 100, 50, 10)


@dataclass(frozen=True, slots=True)
class Turn:
    """What one member wrote at a go."""

    user_id: str
    seq: int
    lines: list[str]
    texts: list[str]  # its messages, as they were stored


def checkpoint(last_seq: int) -> int:
    """The last message that counts. It moves in steps, and between two of them the voice stands still."""
    return last_seq - last_seq % next((step for step in _STEPS if last_seq >= 2 * step), 1)


def fair_sample(newest_first: Iterable[Line], turn_gap: int) -> list[Turn]:
    """Nobody gets more lines than the third most talkative. Empty if there is too little chat."""
    taken, total = Counter[str](), 0
    by_member = defaultdict[str, list[Turn]](list)
    for run in _runs(newest_first, turn_gap):
        if taken[run[0].user_id] < _MOST_LINES_EACH and (turn := _turn(run)).lines:
            by_member[turn.user_id].append(turn)
            taken[turn.user_id] += len(turn.lines)
            if (total := total + len(turn.lines)) >= _MOST_LINES:
                break
    if len(taken) < FEWEST_PEOPLE:
        return []
    _, allowance = taken.most_common(FEWEST_PEOPLE)[-1]
    sample = [turn for turns in by_member.values() for turn in _first_lines(turns, allowance)]
    return sample if sum(len(turn.lines) for turn in sample) >= _FEWEST_LINES else []


def _runs(newest_first: Iterable[Line], gap: int) -> Iterator[list[Line]]:
    run: list[Line] = []
    for message in newest_first:
        if run and (
            message.user_id != run[-1].user_id
            or run[-1].time - message.time > gap
            or len(run) == _LONGEST_TURN
        ):
            yield run
            run = []
        run.append(message)
    if run:
        yield run


def _turn(run: list[Line]) -> Turn:
    texts = [each.text for each in run if len(each.text) <= _LONGEST_MESSAGE and not not_chat(each.text)]
    return Turn(run[0].user_id, run[0].seq, written_lines("\n".join(texts))[:_LONGEST_TURN], texts)


def _first_lines(turns: list[Turn], count: int) -> Iterator[Turn]:
    for turn in turns:
        if count <= 0:
            return
        count -= len(turn.lines)
        yield turn
