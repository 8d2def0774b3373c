import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        hook, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if hook.status == 200:
            hook.bodies.append(json.loads(body) if "json" in self.headers["Content-Type"] else body.decode())
        self.send_response(hook.status)
        self.end_headers()
        self.wfile.write(hook.answer)

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def hook():
    """A webhook on a loopback socket."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Receiver) as server:
        server.bodies, server.status, server.answer = [], 200, b"{}"
        server.url = f"http://127.0.0.1:{server.server_port}/send?key=hook-secret"
        server.events = lambda: [(body["event"], body["key"]) for body in server.bodies]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def any_disk_will_do(home, monkeypatch):
    monkeypatch.setenv("INSIGHT_ALERTS__MIN_FREE_GB", "0")


@pytest.fixture
def open_workspace(open_workspace):
    return lambda alerts=None, **more: open_workspace(alerts={"min_free_gb": 0} | (alerts or {}), **more)
