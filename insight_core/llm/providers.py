"""What differs between providers, in one table.

A row's `dialect` is where a request to its host starts. Its wordings are read at every host, since a relay
passes on the answers of whoever stands behind it.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, NonNegativeInt

from insight_core.base.settings.llm import Endpoint

# Output tokens allowed beyond the answer's, since reasoning counts against the same limit.
ROOMS = NO_ROOM, USUAL_ROOM, THINKERS_ROOM, _MOST_ROOM = 0, 3072, 6144, 16_384


class Dialect(BaseModel):
    """The form in which one model takes a request."""

    model_config = ConfigDict(frozen=True)

    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    temperature: bool = True
    json_mode: bool = True
    system_role: bool = True
    earlier_turns: bool = True
    thinking_off: dict[str, JsonValue] = {}
    opens_reasoning: bool = False  # its template writes <think>, so the answer has only the closing tag
    room: NonNegativeInt = USUAL_ROOM

    def but(self, **changes: object) -> Dialect:
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class Provider:
    name: str
    at: str = ""  # a pattern for the end of `host:port`
    models: str = ""  # a pattern in the model's name, where the row is only for some
    dialect: Dialect = field(default_factory=Dialect)
    # Patterns in an error, which begins with the host that sent it
    filtered: str = ""
    no_credit: str = ""
    throttled: str = ""
    bad_key: str = ""
    no_model: str = ""
    # Patterns for a whole finish_reason
    finished: str = ""
    cut_off: str = ""
    censored: str = ""
    interrupted: str = ""
    # Where `usage` has the cached part of the prompt
    cached_tokens: str = ""


def _code(number: int) -> str:
    return rf"code\W{{1,6}}{number}\b"


PROVIDERS = (
    Provider(
        "OpenAI",
        at=r"openai\.(?:azure\.)?com:\d+",
        dialect=Dialect(limit_field="max_completion_tokens"),
        filtered=r"content[_ ]?(?:filter|policy)",
        no_credit=r"\A(?=.*openai\.com).*insufficient_quota",  # DashScope means something else by it
        bad_key=r"invalid_api_key",
        no_model=r"model_not_found|model.{0,80}(?:not exist|not found)",
        finished=r"stop",
        cut_off=r"length",
        censored=r"content_filter",
        cached_tokens="prompt_tokens_details.cached_tokens",
    ),
    Provider(
        "DeepSeek",
        at=r"deepseek\.com:\d+",
        dialect=Dialect(thinking_off={"thinking": {"type": "disabled"}}, room=NO_ROOM),
        filtered=r"content exists risk",
        no_credit=r"insufficient[_ ]balance",
        interrupted=r"insufficient_system_resource",
        cached_tokens="prompt_cache_hit_tokens",
    ),
    Provider(
        "DashScope",
        at=r"aliyuncs\.com:\d+",
        dialect=Dialect(thinking_off={"enable_thinking": False}, room=NO_ROOM),
        filtered=r"data_?inspection_?failed",
        no_credit=r"arrearage",
        throttled=r"insufficient[_ ]quota|throttling\.",
    ),
    Provider(
        "SiliconFlow",
        at=r"siliconflow\.(?:cn|com):\d+",
        dialect=Dialect(thinking_off={"enable_thinking": False}, room=NO_ROOM),
        no_credit=r"balance is insufficient|余额不足",
    ),
    Provider(
        "Z.ai",
        at=r"(?:z\.ai|bigmodel\.cn):\d+",
        dialect=Dialect(thinking_off={"thinking": {"type": "disabled"}}, room=NO_ROOM),
        filtered=_code(1301),
        no_credit=_code(1113),
        no_model=_code(1211),
        cut_off=r"model_context_window_exceeded",
        censored=r"sensitive",
        interrupted=r"network_error",
    ),
    Provider(
        "Kimi",
        at=r"(?:moonshot\.(?:cn|ai)|kimi\.com):\d+",
        dialect=Dialect(temperature=False),
        no_credit=r"exceeded_current_quota_error",
        cached_tokens="cached_tokens",
    ),
    Provider(
        "Gemini",
        throttled=r"resource_exhausted",
        bad_key=r"api[_ ]key[_ ](?:not valid|invalid)|valid api key",
        cut_off=r"max_tokens",
        censored=r"content_filter:.*|safety|prohibited_content|blocklist|recitation|spii",
    ),
    Provider("Ollama", at=r".*:11434", models=r"gpt-oss", dialect=Dialect(room=THINKERS_ROOM)),
    Provider(
        "Ollama", at=r".*:11434", dialect=Dialect(thinking_off={"reasoning_effort": "none"}, room=NO_ROOM)
    ),
    Provider(
        "llama.cpp, vLLM and TGI",
        dialect=Dialect(thinking_off={"chat_template_kwargs": {"enable_thinking": False}}),
        finished=r"eos|eos_token|stop_sequence",
        interrupted=r"abort",
    ),
    Provider(
        "Relays",
        filtered=r"sensitive[_ ]?(?:word|content)|敏感(?:词|内容|信息)",
        no_credit=r"insufficient_user_quota|overdue|credit balance|欠费",
        no_model=r"(?:invalid|unknown|no such|not a valid) model|模型不存在",
        finished=r"end_turn|end|normal|completed?|finished|null|",
        censored=r"refusal",
        interrupted=r"error",
    ),
)

# Each way of turning thinking off, by the field that it sets.
THINKING_SWITCHES = {name: row.dialect.thinking_off for row in PROVIDERS for name in row.dialect.thinking_off}
CACHED_TOKENS = [row.cached_tokens for row in PROVIDERS if row.cached_tokens]


def wording(column: str) -> re.Pattern[str]:
    """What any provider says for it."""
    return re.compile("|".join(filter(None, (getattr(row, column) for row in PROVIDERS))), re.I | re.S)


def listed_dialect(endpoint: Endpoint) -> Dialect:
    """The first row that fits. A host that has none is sent the commonest form."""
    address = f"{url.host}:{url.port}" if (url := endpoint.base_url) else ""
    for row in PROVIDERS:
        is_here = row.at and re.fullmatch(rf"(?:.*\.)?{row.at}", address)
        if is_here and re.search(row.models, endpoint.model, re.I):
            return row.dialect
    return Dialect()
