"""The console's routes, and signing in."""

from importlib.resources import files

from fastapi import APIRouter, Depends, FastAPI, Request, Response

from chat_runtime.console import decisions, experiment, group, memories, overview, playground
from chat_runtime.console.drawing import LANGUAGE_COOKIE, LANGUAGES, back_to, draw
from chat_runtime.console.sessions import (
    LIFETIME,
    ForeignRequest,
    NotSignedIn,
    Sessions,
    cookie_name,
    read_form,
)
from chat_runtime.runtime import Runtime
from insight_core.base.clock import DAY


def mount_console(app: FastAPI, runtime: Runtime, token: str) -> None:
    sessions, workspace = Sessions(token), runtime.workspace
    public = APIRouter(include_in_schema=False)
    signed_in = APIRouter(include_in_schema=False, dependencies=[Depends(sessions.admit)])

    @public.get("/console/style.css")
    async def style() -> Response:
        return Response((files(__package__) / "style.css").read_bytes(), media_type="text/css")

    @public.get("/console/language")
    async def choose_language(to: str, back: str = "/") -> Response:
        response = back_to(back)
        if to in LANGUAGES:
            response.set_cookie(LANGUAGE_COOKIE, to, max_age=365 * DAY, samesite="strict")
        return response

    @public.post("/console/sign-in")
    async def sign_in(request: Request) -> Response:
        form = await read_form(request)
        if (cookie := sessions.sign_in(form.get("token", ""))) is None:
            return draw(request, workspace, "sign_in", 401, refused=True, back=form.get("back", "/"))
        response = back_to(form.get("back"))
        is_secure = request.url.scheme == "https"
        response.set_cookie(
            cookie_name(request), cookie, max_age=LIFETIME, httponly=True, samesite="strict", secure=is_secure
        )
        return response

    @signed_in.post("/console/sign-out")
    async def sign_out(request: Request) -> Response:
        sessions.sign_out(request)
        return back_to("/")

    @app.exception_handler(NotSignedIn)
    async def ask_for_the_token(request: Request, _error: NotSignedIn) -> Response:
        back = request.url.path if request.method == "GET" else "/"
        return draw(request, workspace, "sign_in", 401, refused=False, back=back)

    @app.exception_handler(ForeignRequest)
    async def refuse(request: Request, _error: ForeignRequest) -> Response:
        return draw(request, workspace, "problem", 403, problem=None)

    for page in (overview, group, decisions, experiment, memories, playground):
        signed_in.include_router(page.router(runtime))
    app.include_router(public)
    app.include_router(signed_in)
