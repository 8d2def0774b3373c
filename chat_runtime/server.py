"""Running the live process until it is told to stop."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn
from uvicorn.server import HANDLED_SIGNALS

from chat_runtime.app import create_app
from chat_runtime.platforms.onebot import UVICORN_OPTIONS
from chat_runtime.runtime import Runtime
from insight_core.admin.health.alerting import watching
from insight_core.base.errors import InsightError
from insight_core.base.settings.token import access_token
from insight_core.workspace import Workspace


def serve(workspace: Workspace, port: int, on_ready: Callable[[], None]) -> None:
    host = workspace.settings.serve.host
    runtime = Runtime(workspace)
    app = create_app(runtime, access_token(workspace.home, workspace.settings))
    # No access log: a OneBot client may put the token in its URL.
    config = uvicorn.Config(
        app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=5, **UVICORN_OPTIONS
    )
    runtime.file_cache.load_all()
    # Two causes of stalls in the event loop: collecting over all that was just loaded, and the writing thread
    # holding the interpreter for the default 5 ms.
    gc.freeze()
    sys.setswitchinterval(0.0005)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise InsightError(
            f"Cannot listen on {host} port {port}: {error.strerror}. See serve.port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(config)
    for stop in HANDLED_SIGNALS:
        # uvicorn raises the signal again once it has stopped, which would cut the recorder's drain short.
        signal.signal(stop, server.handle_exit)

    async def run() -> None:
        async with runtime.running(), runtime.heartbeat.beating():
            if not server.should_exit:
                on_ready()
                await server.serve([listener])

    with (
        listener,
        watching(workspace.home, workspace.settings),
        asyncio.Runner(loop_factory=config.get_loop_factory()) as runner,
    ):
        runner.run(run())
