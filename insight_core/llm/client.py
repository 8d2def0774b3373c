"""One request to a chat-completions endpoint. Budgets and retries are its callers' business."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import httpx
from pydantic import BaseModel, ValidationError

from insight_core.base.errors import OptionRefused, Rejected, Unanswered, Unavailable
from insight_core.base.settings.llm import Endpoint
from insight_core.base.templates import template
from insight_core.llm.completions import Completion, Usage
from insight_core.llm.dialects import after_refusal
from insight_core.llm.failures import Complaint, failure
from insight_core.llm.providers import Dialect
from insight_core.llm.transport import post

_BYTES_PER_TOKEN = 3
_CHAT_TEMPLATE_TOKENS = 64
_TOKENS_PER_TURN = 8
_SMALL_PICTURE_TOKENS = 1024
_LIMIT_FIELDS = "max_tokens", "max_completion_tokens"


@dataclass(frozen=True, slots=True)
class RoleMessage:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    user: str
    max_tokens: int
    json: bool = False
    temperature: float = 0
    earlier: Sequence[RoleMessage] = ()  # folded into `user` for a model that refuses them
    png: bytes = b""  # a small picture, shown with `user`

    @property
    def messages(self) -> list[RoleMessage]:
        return [RoleMessage("system", self.system), *self.earlier, RoleMessage("user", self.user)]


@dataclass(frozen=True, slots=True)
class Tokens:
    prompt: int  # the cached ones included
    completion: int
    cached: int = 0

    @classmethod
    def likely(cls, prompt_bytes: int, completion: int) -> Tokens:
        """A forecast for the operator. The budget reserves by a ceiling instead."""
        return cls(prompt_bytes // _BYTES_PER_TOKEN, completion)

    def corrected_by(self, usage: Usage) -> Tokens:
        """This estimate stands wherever the endpoint did not count."""
        completion = self.completion if usage.output_tokens is None else usage.output_tokens
        return Tokens(usage.prompt_tokens or self.prompt, completion, usage.cached_tokens or 0)


class _Error(BaseModel):
    """Relays that have already sent HTTP 200 put the failure in the body."""

    error: dict[str, Any]


class WrongDialect(OptionRefused):
    def __init__(self, cause: str, instead: Dialect) -> None:
        super().__init__(cause)
        self.instead = instead


def output_limit(endpoint: Endpoint, dialect: Dialect, answer_tokens: int) -> int:
    """The limit that an answer of this length is sent with."""
    fixed = (limit for name in _LIMIT_FIELDS if isinstance(limit := endpoint.extra_body.get(name), int))
    return next(fixed, answer_tokens + dialect.room)


@dataclass(frozen=True)
class ChatRequest:
    """A prompt, in the form that one endpoint is thought to want."""

    endpoint: Endpoint
    dialect: Dialect
    prompt: Prompt

    @property
    def most_tokens(self) -> Tokens:
        """No tokenizer makes more than one token of a byte."""
        text_bytes = sum(len(message.content.encode(errors="replace")) for message in self._messages)
        framing = _CHAT_TEMPLATE_TOKENS + _TOKENS_PER_TURN * len(self.prompt.earlier)
        picture = _SMALL_PICTURE_TOKENS if self.prompt.png else 0
        limit = output_limit(self.endpoint, self.dialect, self.prompt.max_tokens)
        return Tokens(text_bytes + framing + picture, limit)

    @property
    def body(self) -> dict[str, Any]:
        messages = [asdict(message) for message in self._messages]
        if self.prompt.png:
            picture = {"url": f"data:image/png;base64,{b64encode(self.prompt.png).decode()}"}
            text = {"type": "text", "text": messages[-1]["content"]}
            messages[-1]["content"] = [{"type": "image_url", "image_url": picture}, text]
        return {"model": self.endpoint.model, "messages": messages} | self._options

    async def send(self, http: httpx.AsyncClient) -> Completion:
        """Raises WrongDialect if the refusal tells of another form to try."""
        response, body = await post(http, self.endpoint, "/chat/completions", self.body)
        if response.is_success:
            if completion := _read(Completion, body):
                return completion.inside_reasoning() if self.dialect.opens_reasoning else completion
            if not _read(_Error, body):
                raise Unanswered("the endpoint did not answer with a chat completion; check its base_url")
        complaint = Complaint.read(response, body)
        fields = [*self._options, *(["image"] if self.prompt.png else [])]
        error = failure(complaint, self.endpoint.section, self.endpoint.host_section, fields)
        if isinstance(error, Rejected | Unavailable):
            for other in after_refusal(self.dialect, complaint):
                if ChatRequest(self.endpoint, other, self.prompt).body != self.body:
                    raise WrongDialect(str(error), other)
        raise error

    @property
    def _messages(self) -> list[RoleMessage]:
        system, *turns = self.prompt.messages
        if self.prompt.earlier and not self.dialect.earlier_turns:
            folded = template(__package__, "folded.txt")
            turns = [RoleMessage("user", folded.render(earlier=self.prompt.earlier, user=self.prompt.user))]
        if self.dialect.system_role:
            return [system, *turns]
        if turns[0].role == "user":
            return [RoleMessage("user", f"{system.content}\n\n{turns[0].content}"), *turns[1:]]
        return [RoleMessage("user", system.content), *turns]

    @property
    def _options(self) -> dict[str, Any]:
        dialect, extra = self.dialect, self.endpoint.extra_body
        options: dict[str, Any] = {}
        if extra.keys().isdisjoint(_LIMIT_FIELDS):
            options[dialect.limit_field] = output_limit(self.endpoint, dialect, self.prompt.max_tokens)
        if dialect.temperature:
            options["temperature"] = self.prompt.temperature
        if dialect.json_mode and self.prompt.json:
            options["response_format"] = {"type": "json_object"}
        return options | dialect.thinking_off | extra


def _read[Body: BaseModel](model: type[Body], body: bytes) -> Body | None:
    try:
        return model.model_validate_json(body)
    except ValidationError:
        return None
