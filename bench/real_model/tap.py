"""A relay between the product and the model, which keeps what passed."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import httpx


@dataclass
class Tap:
    url: str = ""
    begun: int = 0
    exchanges: list[dict[str, Any]] = field(default_factory=list)


@contextmanager
def tapping(model_url: str) -> Iterator[Tap]:
    """It serves one request at a time, as the model does."""
    tap = Tap()

    class Relay(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            tap.begun += 1
            response = httpx.post(f"{model_url}/chat/completions", json=request, timeout=None)
            body = response.json()
            answer = body["choices"][0]["message"]["content"] if response.is_success else ""
            tap.exchanges.append(
                {"messages": request["messages"], "answer": answer, "usage": body.get("usage", {})}
            )
            self.send_response(response.status_code)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(response.content)

        def log_message(self, *_arguments: object) -> None:
            """Quiet."""

    with HTTPServer(("127.0.0.1", 0), Relay) as server:
        tap.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield tap
        server.shutdown()
