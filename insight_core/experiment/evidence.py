"""The breaker's decision. Turns of one group-day resemble each other, so the group-day is the unit."""

from dataclasses import dataclass
from math import log1p, sqrt
from statistics import NormalDist

from insight_core.base.settings.experiment import ExperimentSettings
from insight_core.experiment.verdicts import ArmReport, Rate, State

_Z_95 = NormalDist().inv_cdf(0.975)
_ROUNDING = 1e-12  # so that 8% is three points above 5%


@dataclass(frozen=True, slots=True)
class GroupDay:
    turns: int
    follow_ups: int
    negatives: int


@dataclass(frozen=True, slots=True)
class Tally:
    """Sums over group-days for one kind of outcome."""

    count: int = 0
    rates: float = 0
    squared_rates: float = 0

    def with_day(self, count: int, turns: int) -> Tally:
        rate = count / turns
        return Tally(self.count + count, self.rates + rate, self.squared_rates + rate**2)

    def scatter(self, days: int) -> float:
        """The squared distances of the days' rates from their mean."""
        return max(self.squared_rates - self.rates**2 / days, 0)


@dataclass(frozen=True, slots=True)
class Arm:
    days: int = 0
    turns: int = 0
    inverse_turns: float = 0
    follow_ups: Tally = Tally()
    negatives: Tally = Tally()

    def with_day(self, day: GroupDay) -> Arm:
        return Arm(
            self.days + 1,
            self.turns + day.turns,
            self.inverse_turns + 1 / day.turns,
            self.follow_ups.with_day(day.follow_ups, day.turns),
            self.negatives.with_day(day.negatives, day.turns),
        )

    def report(self) -> ArmReport:
        return ArmReport(
            group_days=self.days,
            turns=self.turns,
            follow_ups=self.follow_ups.count,
            negatives=self.negatives.count,
            follow_up_rate=self._rate(self.follow_ups),
            negative_rate=self._rate(self.negatives),
        )

    def _rate(self, tally: Tally) -> Rate | None:
        """Wilson's interval, on as many independent turns as the scatter between days is worth."""
        if not self.turns:
            return None
        share, worth = tally.count / self.turns, float(self.turns)
        if self.days > 1 and (scatter := tally.scatter(self.days)):
            worth = min(worth, max(self.days, share * (1 - share) * self.days * (self.days - 1) / scatter))
        pull = _Z_95**2 / worth
        centre = (share + pull / 2) / (1 + pull)
        reach = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
        return Rate(value=round(share, 4), low=round(abs(centre - reach), 4), high=round(centre + reach, 4))


@dataclass(frozen=True, slots=True)
class Decision:
    state: State
    reason: str
    z: float | None = None


def decide(injected: Arm, control: Arm, settings: ExperimentSettings) -> Decision:
    turns = injected.turns + control.turns
    if turns < settings.min_turns:
        return Decision(State.COLLECTING, f"{turns} of the {settings.min_turns} turns needed")
    if control.turns < settings.min_control_turns:
        needed = settings.min_control_turns
        return Decision(State.COLLECTING, f"{control.turns} of the {needed} control turns needed")
    if not injected.days or injected.days + control.days < 3:  # with fewer, nothing shows how days vary
        return Decision(State.COLLECTING, "three group-days are needed, with one in each arm")

    rate, baseline = injected.negatives.count / injected.turns, control.negatives.count / control.turns
    rates = f"{rate:.1%} of turns were negative with style and {baseline:.1%} without"
    z = _excess_z(injected, control)
    if rate + _ROUNDING < max(baseline + settings.min_gap, baseline * settings.min_ratio):
        return Decision(State.NO_HARM_SHOWN, f"{rates}, which is within the limits", z)
    if z <= settings.min_z:
        return Decision(State.NO_HARM_SHOWN, f"{rates}, which could be chance (z = {z:.2f})", z)
    return Decision(State.TRIPPED, f"{rates} (z = {z:.2f})", z)


def _excess_z(injected: Arm, control: Arm) -> float:
    """A pooled-variance t-test on the days' negative rates, on the normal scale."""
    days = injected.days + control.days
    freedom = days - 2
    observed = (injected.negatives.scatter(injected.days) + control.negatives.scatter(control.days)) / freedom
    # A few days can agree by luck, but they cannot truly vary less than independent turns would.
    share = (injected.negatives.count + control.negatives.count) / (injected.turns + control.turns)
    variance = max(observed, share * (1 - share) * (injected.inverse_turns + control.inverse_turns) / days)
    if not variance:
        return 0
    gap = injected.negatives.rates / injected.days - control.negatives.rates / control.days
    t = gap / sqrt(variance * (1 / injected.days + 1 / control.days))
    # Wallace's approximation, which discounts a t that rests on few days.
    size = (8 * freedom + 1) / (8 * freedom + 3) * sqrt(freedom * log1p(t**2 / freedom))
    return size if t >= 0 else -size
