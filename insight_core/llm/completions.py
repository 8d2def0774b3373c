"""A chat completion as it arrives: its text, why it ended and what it used."""

from typing import Annotated

from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    Field,
    OnErrorOmit,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from insight_core.base.errors import CutOff, Filtered, Unanswered, UnusableAnswer
from insight_core.llm.answers import reasoning_in, starts_in_reasoning, without_reasoning
from insight_core.llm.providers import CACHED_TOKENS, wording

_FINISHED, _CUT_OFF = wording("finished"), wording("cut_off")
_CENSORED, _INTERRUPTED = wording("censored"), wording("interrupted")
# More than any request uses, and few enough that their cost fits the database's integers.
_TokenCount = Annotated[int, Field(ge=0, le=10**8)]


class Usage(BaseModel):
    prompt_tokens: _TokenCount | None = None
    completion_tokens: _TokenCount | None = None
    total_tokens: _TokenCount | None = None
    cached_tokens: _TokenCount | None = Field(
        None, validation_alias=AliasChoices(*(AliasPath(*place.split(".")) for place in CACHED_TOKENS))
    )
    reasoning_tokens: _TokenCount | None = Field(
        None, validation_alias=AliasPath("completion_tokens_details", "reasoning_tokens")
    )

    @property
    def unlisted_tokens(self) -> int:
        """Those in the total alone, which is where Gemini counts its thinking."""
        if not (self.total_tokens and self.prompt_tokens):
            return 0
        return max(0, self.total_tokens - self.prompt_tokens - (self.completion_tokens or 0))

    @property
    def output_tokens(self) -> int | None:
        """All that is billed as output. Relays that do not count report nothing, or zeros throughout."""
        if counted := max((self.completion_tokens or 0) + self.unlisted_tokens, self.reasoning_tokens or 0):
            return counted
        return self.completion_tokens if self.prompt_tokens else None


def _unless_nonsense(reported: object, read: ValidatorFunctionWrapHandler) -> object:
    try:
        return read(reported)
    except ValidationError:
        return None  # the answer is still good, and is charged at what was reserved for it


ReportedUsage = Annotated[Usage | None, WrapValidator(_unless_nonsense)]


class _Choice(BaseModel):
    content: str | None = Field(None, validation_alias=AliasPath("message", "content"))
    reasoning: object = Field(None, validation_alias=AliasPath("message", "reasoning"))
    reasoning_content: object = Field(None, validation_alias=AliasPath("message", "reasoning_content"))
    finish_reason: str | None = None


class Completion(BaseModel):
    choices: list[OnErrorOmit[_Choice]]
    usage: ReportedUsage = None

    @property
    def has_thought(self) -> bool:
        choice, usage = self._choice, self.usage or Usage()
        shown = str(choice.reasoning or choice.reasoning_content or "") + reasoning_in(choice.content or "")
        return bool(shown.strip() or usage.reasoning_tokens or usage.unlisted_tokens)

    @property
    def starts_in_reasoning(self) -> bool:
        return starts_in_reasoning(self._choice.content or "")

    @property
    def is_cut_off(self) -> bool:
        return bool(_CUT_OFF.fullmatch(self._reason))

    @property
    def ran_out_thinking(self) -> bool:
        """Some hide their thinking, and then the output is spent with nothing to show."""
        return self.is_cut_off and (self.has_thought or not self._answer)

    def inside_reasoning(self) -> Completion:
        """With the opening tag put back where it matters: reasoning that was cut off looks like an answer."""
        if not self.is_cut_off:
            return self
        choice = self._choice.model_copy(update={"content": f"<think>{self._choice.content or ''}"})
        return self.model_copy(update={"choices": [choice]})

    def text(self) -> str:
        """Only an answer that is known to be whole."""
        if _CENSORED.fullmatch(self._reason):
            raise Filtered("the provider's content filter stopped the answer")
        if _INTERRUPTED.fullmatch(self._reason):
            raise Unanswered("the provider broke the answer off")
        if self.ran_out_thinking:
            raise UnusableAnswer("the answer was cut off at the output limit, after the model's thinking")
        if self.is_cut_off:
            raise CutOff(self._answer)
        if not _FINISHED.fullmatch(self._reason):
            raise UnusableAnswer("the answer ended with a finish_reason that does not say it is whole")
        if not self._answer:
            raise UnusableAnswer("the answer was empty")
        return self._answer

    @property
    def _choice(self) -> _Choice:
        return self.choices[0] if self.choices else _Choice()

    @property
    def _reason(self) -> str:
        return (self._choice.finish_reason or "").strip()

    @property
    def _answer(self) -> str:
        return without_reasoning((self._choice.content or "").replace("\0", ""))
