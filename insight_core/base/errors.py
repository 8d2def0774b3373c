"""Every error that the product raises on purpose. Messages never hold chat text or secrets.

InsightError
    SettingsError        insight.toml or the environment is wrong
    InputError           a file or an event cannot be read
        ForgottenError   it is about a member who asked to be forgotten
    NotFoundError        no such home, group or item
    StoreError           the database cannot be used
        RefusedRowError  it works, but will never take one of these rows
    DamagedFileError     a materialized file does not parse
    SweepError           some groups could not be swept
    LlmError
        BudgetSpent      the gate sent nothing
        Denied           bad credentials, no credit or a wrong address: retrying cannot help
        Filtered         the provider's content filter refused the input
        Rejected         a 400 that names no cause we know; one item may be to blame
        OptionRefused    the endpoint wants the request in another form, and is sent that
        Unavailable      an outage, a timeout or a rate limit
            Throttled    a quota by the minute, which takes a longer wait
            Unanswered   the request went out and nothing readable came back, so it may have been billed
        UnusableAnswer   empty, cut off or not in the shape that was asked for
            CutOff       it reached the output limit; a reply can use its beginning
            NotSpeech    only reasoning, data or scaffolding, where a reply was asked for
"""

import traceback
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError


class InsightError(Exception):
    pass


class SettingsError(InsightError):
    pass


class BlankSettingsError(SettingsError):
    """insight.toml held settings, and is now empty or missing."""


class InputError(InsightError):
    pass


class ForgottenError(InputError):
    pass


class NotFoundError(InsightError):
    pass


class StoreError(InsightError):
    pass


class RefusedRowError(StoreError):
    pass


class DamagedFileError(InsightError):
    pass


class SweepError(InsightError):
    pass


class LlmError(InsightError):
    pass


class BudgetSpent(LlmError):
    pass


class Denied(LlmError):
    pass


class Filtered(LlmError):
    pass


class Rejected(LlmError):
    pass


class OptionRefused(LlmError):
    pass


class Unavailable(LlmError):
    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Throttled(Unavailable):
    pass


class Unanswered(Unavailable):
    pass


class UnusableAnswer(LlmError):
    pass


class CutOff(UnusableAnswer):
    def __init__(self, beginning: str) -> None:
        super().__init__("the answer was cut off at the output limit")
        self.beginning = beginning


class NotSpeech(UnusableAnswer):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the answer holds no speech ({cause})")
        self.cause = cause


def first_problem(error: ValidationError) -> str:
    """Name the place and cause of a validation error, without the offending value."""
    problem = error.errors(include_input=False)[0]
    cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
    place = ".".join(map(str, problem["loc"]))
    return f"{place}: {cause}".removeprefix(": ").replace("Value error, ", "")


def validated(kind: Any, value: object) -> Any:
    """`value` as a model or an annotated type, or an InputError that says what is wrong with it."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise InputError(first_problem(error)) from None


def describe(error: BaseException) -> str:
    """One line that is safe to log. A foreign error's own message might quote chat text."""
    if isinstance(error, InsightError | OSError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return type(error).__name__ + place
