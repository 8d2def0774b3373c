"""What can be wrong with a deployment."""

from dataclasses import dataclass

from insight_core.base.settings.alerts import Rule

WHEN_WELL = {
    Rule.DATABASE: "The database answers.",
    Rule.RUNTIME: "The chat runtime has not stopped, and reports no fault.",
    Rule.CONNECTION: "No connection is lost or silent.",
    Rule.DAEMON: "Dagster's daemon has not stopped.",
    Rule.SWEEP: "No message has waited too long for a sweep, and no group is failing.",
    Rule.ENDPOINT: "The latest requests to the model show no outage, and its labels are trusted.",
    Rule.CAP: "No cap or ceiling is nearly spent.",
    Rule.DISK: "The disk has room.",
    Rule.BREAKER: "No breaker has tripped.",
    Rule.CONSENT: "No request to be forgotten is waiting.",
    Rule.WEBHOOK: "No alert is waiting for the webhook.",
}


@dataclass(frozen=True)
class Problem:
    """It holds no chat text, member id or secret, as it is sent to a webhook and kept by Dagster."""

    rule: Rule
    subject: str  # which one, where a rule can find several; the same for as long as the problem lasts
    detail: str
    advice: str
    is_failure: bool = True  # else a warning: all still works, or it may be meant

    @property
    def key(self) -> str:
        return f"{self.rule}:{self.subject}".removesuffix(":")

    def __str__(self) -> str:
        return f"{self.detail} {self.advice}"


@dataclass(frozen=True)
class Report:
    problems: list[Problem]
    unjudged: frozenset[Rule]  # what these rules read is out of reach, so they neither pass nor fail

    def of(self, rule: Rule) -> list[Problem]:
        return [each for each in self.problems if each.rule is rule]

    @property
    def judged(self) -> list[Rule]:
        return [rule for rule in Rule if rule not in self.unjudged]
