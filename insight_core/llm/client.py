"""One request to a chat-completions endpoint. Budgets and retries are its callers' business."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

import httpx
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

from insight_core.base.errors import CutOff, Filtered, OptionRefused, Unanswered, Unavailable, UnusableAnswer
from insight_core.base.settings.llm import Endpoint
from insight_core.base.settings.recall import EmbedderSettings
from insight_core.llm import providers
from insight_core.llm.answers import without_reasoning

_MAX_BODY_BYTES = 4_000_000
# Some providers count reasoning against max_tokens, and then answer with nothing.
_ROOM_FOR_REASONING = 3072
_BYTES_PER_TOKEN = 3
_CHAT_TEMPLATE_TOKENS = 64
# More than any request uses, and few enough that their cost fits the database's integers.
_TokenCount = Annotated[int, Field(ge=0, le=10**8)]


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
    earlier: Sequence[RoleMessage] = ()  # some providers refuse earlier turns without their reasoning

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


class Usage(BaseModel):
    prompt_tokens: _TokenCount | None = None
    completion_tokens: _TokenCount | None = None
    cached_tokens: _TokenCount | None = Field(
        None,
        validation_alias=AliasChoices(
            "prompt_cache_hit_tokens", AliasPath("prompt_tokens_details", "cached_tokens")
        ),
    )

    def or_else(self, estimate: Tokens) -> Tokens:
        """Relays that do not count report nothing, or zeros throughout."""
        completion = self.completion_tokens
        if completion is None or not (completion or self.prompt_tokens):
            completion = estimate.completion
        return Tokens(self.prompt_tokens or estimate.prompt, completion, self.cached_tokens or 0)


def _unless_nonsense(reported: object, read: ValidatorFunctionWrapHandler) -> object:
    try:
        return read(reported)
    except ValidationError:
        return None  # the answer is still good, and is charged at what was reserved for it


ReportedUsage = Annotated[Usage | None, WrapValidator(_unless_nonsense)]


class _Choice(BaseModel):
    content: str | None = Field(None, validation_alias=AliasPath("message", "content"))
    finish_reason: str | None = None


class Completion(BaseModel):
    choices: list[OnErrorOmit[_Choice]]
    usage: ReportedUsage = None

    def text(self) -> str:
        choice = self.choices[0] if self.choices else _Choice()
        if choice.finish_reason == "content_filter":
            raise Filtered("the provider's content filter stopped the answer")
        answer = without_reasoning((choice.content or "").replace("\0", ""))
        if choice.finish_reason == "length":
            raise CutOff(answer)
        if answer:
            return answer
        raise UnusableAnswer("the answer was empty")


def connection_pool() -> httpx.AsyncClient:
    # Unlimited, since a hanging call must not hold up another chat's.
    return httpx.AsyncClient(timeout=None, limits=httpx.Limits(max_connections=None))


def output_limit(settings: Endpoint, answer_tokens: int, thinking_off: bool | None = None) -> int:
    """The `max_tokens` that an answer of this length is sent with."""
    if isinstance(fixed := settings.extra_body.get("max_tokens"), int):
        return fixed
    if thinking_off is None:
        thinking_off = bool(providers.thinking_off(httpx.URL(str(settings.base_url or ""))))
    return answer_tokens + (0 if thinking_off else _ROOM_FOR_REASONING)


class ChatClient:
    def __init__(self, settings: Endpoint, http: httpx.AsyncClient) -> None:
        self.settings = settings
        base = httpx.URL(str(settings.base_url))
        self._thinking_off = providers.thinking_off(base)
        self._json_mode = True
        self._http = http

    def most_tokens(self, prompt: Prompt) -> Tokens:
        """No tokenizer makes more than one token of a byte."""
        text_bytes = sum(len(message.content.encode(errors="replace")) for message in prompt.messages)
        return Tokens(text_bytes + _CHAT_TEMPLATE_TOKENS, self._output_limit(prompt))

    async def complete(self, prompt: Prompt) -> Completion:
        request = self._request(prompt)
        response, body = await post(self._http, self.settings, "/chat/completions", request)
        if response.is_success:
            try:
                return Completion.model_validate_json(body)
            except ValidationError:
                raise Unanswered("the endpoint did not answer with a chat completion") from None
        status, text = response.status_code, body.decode(errors="replace")
        if "response_format" in request and providers.refuses_json_mode(status, text):
            self._json_mode = False
            raise OptionRefused("the endpoint has no JSON mode")
        if self._thinking_off and providers.refuses_thinking_switch(status, text):
            self._thinking_off = {}
            raise OptionRefused("the model has no thinking switch")
        raise providers.failure(status, text, response.headers.get("Retry-After"))

    def _output_limit(self, prompt: Prompt) -> int:
        return output_limit(self.settings, prompt.max_tokens, bool(self._thinking_off))

    def _request(self, prompt: Prompt) -> dict[str, Any]:
        request = {
            "model": self.settings.model,
            "messages": [asdict(message) for message in prompt.messages],
            "max_tokens": self._output_limit(prompt),
            "temperature": prompt.temperature,
        }
        if prompt.json and self._json_mode:
            request["response_format"] = {"type": "json_object"}
        return request | self._thinking_off | self.settings.extra_body


async def post(
    http: httpx.AsyncClient, settings: Endpoint | EmbedderSettings, route: str, request: dict[str, Any]
) -> tuple[httpx.Response, bytes]:
    base, key = httpx.URL(str(settings.base_url)), settings.api_key.get_secret_value()
    url = base.copy_with(path=base.path.rstrip("/").removesuffix(route) + route)
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    body = bytearray()
    try:
        # A deadline for the whole: a queueing server sends blank lines, which reset any read timeout.
        async with (
            asyncio.timeout(settings.timeout_seconds),
            http.stream("POST", url, json=request, headers=headers) as response,
        ):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _MAX_BODY_BYTES:
                    raise Unanswered(f"the answer is over {_MAX_BODY_BYTES:,} bytes")
    except TimeoutError:
        raise Unanswered(f"no answer within {settings.timeout_seconds:g} s") from None
    except (httpx.ConnectError, httpx.ProxyError) as error:
        raise Unavailable(f"cannot reach {url.host} ({type(error).__name__})") from None
    except httpx.RequestError as error:
        raise Unanswered(f"lost the connection to {url.host} ({type(error).__name__})") from None
    return response, bytes(body)
