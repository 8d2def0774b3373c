"""Turning a template into a page, in the reader's language."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import AfterValidator

from insight_core.base.clock import minute_of
from insight_core.base.messages.segments import tidy
from insight_core.workspace import Workspace

LANGUAGES = ("zh", "en")
LANGUAGE_COOKIE = "insight_language"
_PER_PAGE = 30
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_WORDS: dict[str, list[str]] = tomllib.loads((files(__package__) / "words.toml").read_text(encoding="utf-8"))
_PAGES = Environment(
    loader=PackageLoader(__package__, "pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _form(request: Request) -> dict[str, str]:
    return dict(request.state.form)


Form = Annotated[dict[str, str], Depends(_form)]
Typed = Annotated[str, Query(max_length=200), AfterValidator(tidy)]
PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]


@dataclass(frozen=True)
class Paged[T]:
    everything: Sequence[T]
    number: int

    @property
    def items(self) -> Sequence[T]:
        return self.everything[(self.number - 1) * _PER_PAGE : self.number * _PER_PAGE]

    @property
    def has_more(self) -> bool:
        return len(self.everything) > self.number * _PER_PAGE


def draw(
    request: Request, workspace: Workspace, name: str, status: int = 200, /, **values: Any
) -> HTMLResponse:
    language = request.cookies.get(LANGUAGE_COOKIE)
    if language not in LANGUAGES:
        language = "zh" if request.headers.get("accept-language", "zh").lower().startswith("zh") else "en"

    def word(key: str) -> str:
        return _WORDS[key][LANGUAGES.index(language)] if key in _WORDS else key.replace("_", " ")

    def when(moment: float) -> str:
        return minute_of(moment, workspace.settings.timezone)

    def with_query(**changes: object) -> str:
        return "?" + request.url.include_query_params(**changes).query

    page = _PAGES.get_template(f"{name}.html").render(
        t=word,
        when=when,
        with_query=with_query,
        language=language,
        here=quote(request.scope["path"]) + (f"?{request.url.query}" if request.url.query else ""),
        form_key=getattr(request.state, "form_key", None),
        is_demo=workspace.home.demo_mark.exists(),
        **values,
    )
    return HTMLResponse(page, status, _HEADERS)


def back_to(path: str | None) -> RedirectResponse:
    """Only to a page of the console."""
    return RedirectResponse(path if path and path.startswith("/console/") else "/", 303)
