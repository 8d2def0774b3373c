"""The web application."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from jinja2 import Environment, PackageLoader
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from chat_runtime.api.bodies import Health
from chat_runtime.api.guard import Guard, is_console
from chat_runtime.api.memory import memory_router
from chat_runtime.api.sidecar import sidecar_router
from chat_runtime.console import mount_console
from chat_runtime.console.drawing import draw
from chat_runtime.platforms.onebot import reverse_router
from chat_runtime.runtime import Runtime
from insight_core.admin.health.rules import refused_replies
from insight_core.base.errors import InputError, InsightError, NotFoundError, SettingsError

_STATUSES = {InputError: 422, SettingsError: 422, NotFoundError: 404}


def create_app(runtime: Runtime, token: str) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from other hosts.
    app = FastAPI(title="Group Insight", version="1", docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token)
    app.include_router(sidecar_router(runtime))
    app.include_router(memory_router(runtime))
    mount_console(app, runtime, token)
    app.include_router(reverse_router(runtime.accounts, token))

    def warnings() -> list[str]:
        """A spent budget is among them, and no fault, since a restart would not cure it."""
        workspace = runtime.workspace
        refused = refused_replies(workspace.home, workspace.settings, workspace.clock())
        return [*runtime.warnings(), *map(str, refused)]

    @app.get("/healthz", response_model_exclude_none=True)
    async def healthz(request: Request, response: Response) -> Health:
        """200 if all is well, else 503. It needs no token, and gives the reasons only to one."""
        faults = runtime.faults()
        response.status_code = 503 if faults else 200
        details = {"faults": faults, "warnings": warnings()} if request.scope["authorized"] else {}
        return Health(status="failing" if faults else "ok", **details)

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Counters and timings, as Prometheus text."""
        return Response(generate_latest(runtime.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        pages = Environment(loader=PackageLoader("chat_runtime.api", "pages"), autoescape=True)
        return HTMLResponse(pages.get_template("openapi.html").render(api=app.openapi()))

    def refusal(request: Request, detail: str, status: int) -> Response:
        if is_console(request.url.path):
            return draw(request, runtime.workspace, "problem", status, problem=detail)
        return JSONResponse({"detail": detail}, status)

    @app.exception_handler(InsightError)
    async def known_error(request: Request, error: InsightError) -> Response:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503)
        return refusal(request, str(error), status)

    @app.exception_handler(RequestValidationError)
    async def bad_body(request: Request, error: RequestValidationError) -> Response:
        """In place of FastAPI's answer, which repeats the text that was sent."""
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"][1:])) or "body"
        return refusal(request, f"{place}: {problem['msg'].removeprefix('Value error, ')}", 422)

    return app
