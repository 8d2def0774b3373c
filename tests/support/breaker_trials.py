"""Simulated deployments, for counting how often the breaker trips."""

from random import Random

from insight_core.base.settings.experiment import ExperimentSettings
from insight_core.experiment.evidence import Arm, GroupDay, decide
from insight_core.experiment.verdicts import State

TURNS = 5000
TURNS_A_DAY = 20
CORRELATION = 0.1
SETTINGS = ExperimentSettings()
# Negative rates in control and with injection.
SCENARIOS = [(0.03, 0.03), (0.05, 0.05), (0.10, 0.10), (0.05, 0.15)]


def turns_until_trip(random: Random, baseline: float, injected: float, look_every: int) -> int | None:
    """Each day draws its rate from the beta distribution that gives its turns the stated correlation."""
    arms = {False: Arm(), True: Arm()}
    concentration = 1 / CORRELATION - 1
    for earlier_turns in range(0, TURNS, TURNS_A_DAY):
        control = random.random() < SETTINGS.control_share
        mean = baseline if control else injected
        rate = random.betavariate(mean * concentration, (1 - mean) * concentration)
        before, negatives = arms[control], 0
        for turn in range(1, TURNS_A_DAY + 1):
            negatives += random.random() < rate
            if turn % look_every == 0:
                arms[control] = before.with_day(GroupDay(turn, 0, negatives))
                if decide(arms[False], arms[True], SETTINGS).state is State.TRIPPED:
                    return earlier_turns + turn
    return None


def simulate(baseline: float, injected: float, runs: int, look_every: int = 1) -> list[int]:
    """The turn at which each run that tripped did so. `look_every` divides a day's turns."""
    ends = (turns_until_trip(Random(seed), baseline, injected, look_every) for seed in range(runs))
    return sorted(end for end in ends if end)
