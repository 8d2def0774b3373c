"""One request to a chat-completions endpoint. Budgets and retries are its callers' business."""

import asyncio
from dataclasses import dataclass
from typing import Any

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field, NonNegativeInt, OnErrorOmit, ValidationError

from insight_core.errors import Filtered, OptionRefused, Unavailable, UnusableAnswer
from insight_core.llm import providers
from insight_core.llm.answers import without_reasoning
from insight_core.settings.llm import LlmSettings

_MAX_BODY_BYTES = 4_000_000
# Some providers count reasoning against max_tokens, and then answer with nothing.
_ROOM_FOR_REASONING = 3072


@dataclass(frozen=True, slots=True)
class Prompt:
    """Always one system and one user message: some providers refuse earlier turns without their reasoning."""

    system: str
    user: str
    max_tokens: int
    json: bool = False
    temperature: float = 0


class Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    cached_tokens: NonNegativeInt | None = Field(
        None,
        validation_alias=AliasChoices(
            "prompt_cache_hit_tokens", AliasPath("prompt_tokens_details", "cached_tokens")
        ),
    )


class _Choice(BaseModel):
    content: str | None = Field(None, validation_alias=AliasPath("message", "content"))
    finish_reason: str | None = None


class Completion(BaseModel):
    choices: list[OnErrorOmit[_Choice]]
    usage: Usage | None = None

    def text(self) -> str:
        choice = self.choices[0] if self.choices else _Choice()
        if choice.finish_reason == "content_filter":
            raise Filtered("the provider's content filter stopped the answer")
        if choice.finish_reason == "length":
            raise UnusableAnswer("the answer was cut off at the output limit")
        if answer := without_reasoning(choice.content or ""):
            return answer
        raise UnusableAnswer("the answer was empty")


class ChatClient:
    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        base = httpx.URL(str(settings.base_url))
        self._url = base.copy_with(
            path=base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        )
        self._thinking_off = providers.thinking_off(base)
        self._json_mode = True
        key = settings.api_key.get_secret_value()
        self._http = httpx.AsyncClient(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=None,
            limits=httpx.Limits(max_connections=None),  # a hanging call must not hold up another chat's
        )

    async def complete(self, prompt: Prompt) -> Completion:
        request = self._request(prompt)
        response, body = await self._post(request)
        if response.is_success:
            try:
                return Completion.model_validate_json(body)
            except ValidationError:
                raise Unavailable("the endpoint did not answer with a chat completion") from None
        status, text = response.status_code, body.decode(errors="replace")
        if "response_format" in request and providers.refuses_json_mode(status, text):
            self._json_mode = False
            raise OptionRefused("the endpoint has no JSON mode")
        if self._thinking_off and providers.refuses_thinking_switch(status, text):
            self._thinking_off = {}
            raise OptionRefused("the model has no thinking switch")
        raise providers.failure(status, text, response.headers.get("Retry-After"))

    async def aclose(self) -> None:
        await self._http.aclose()

    def _request(self, prompt: Prompt) -> dict[str, Any]:
        request = {
            "model": self._settings.model,
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "max_tokens": prompt.max_tokens + (0 if self._thinking_off else _ROOM_FOR_REASONING),
            "temperature": prompt.temperature,
        }
        if prompt.json and self._json_mode:
            request["response_format"] = {"type": "json_object"}
        return request | self._thinking_off | self._settings.extra_body

    async def _post(self, request: dict[str, Any]) -> tuple[httpx.Response, bytes]:
        body = bytearray()
        try:
            # A deadline for the whole: a queueing server sends blank lines, which reset any read timeout.
            async with (
                asyncio.timeout(self._settings.timeout_seconds),
                self._http.stream("POST", self._url, json=request) as response,
            ):
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > _MAX_BODY_BYTES:
                        raise Unavailable(f"the answer is over {_MAX_BODY_BYTES:,} bytes")
        except TimeoutError:
            raise Unavailable(f"no answer within {self._settings.timeout_seconds:g} s") from None
        except httpx.RequestError as error:
            raise Unavailable(f"cannot reach {self._url.host} ({type(error).__name__})") from None
        return response, bytes(body)
