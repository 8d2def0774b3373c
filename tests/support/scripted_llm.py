"""A chat-completions endpoint on a loopback socket, which answers as a script tells it to."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MANNER = {"action": "comfort", "relation": "follow_up", "form": "short", "intensity": "soft"}


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def user(self):
        return self.body["messages"][-1]["content"]

    @property
    def turns(self):
        """The role and content of each message after the system's."""
        return [(each["role"], each["content"]) for each in self.body["messages"][1:]]

    @property
    def text(self):
        return "\n".join(each["content"] for each in self.body["messages"])

    @property
    def items(self):
        return json.loads(self.user)["items"]


@dataclass
class Response:
    """`body` is sent as JSON, unless it is bytes or an iterator of bytes."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return Response({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}})


def label(item, **changes):
    return {"id": item["id"], "is_reply_pair": True, "transferable": True, **MANNER, **changes}


def labels(items):
    return completion(json.dumps({"items": list(items)}))


def accept_all(request):
    return labels(map(label, request.items))


class ScriptedLlm:
    """`script` turns a Request into a Response. It runs in the request's own thread, so it may block."""

    def __init__(self, script=accept_all):
        self.script = script
        self.requests = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.base_url = f"http://127.0.0.1:{self._server.server_port}/v1"

    @property
    def settings(self):
        return {
            "base_url": self.base_url,
            "model": "scripted",
            "api_key": "sk-test-key",
            "backoff_seconds": 0,
        }

    @property
    def environment(self):
        return {f"INSIGHT_LLM__{name.upper()}": str(value) for name, value in self.settings.items()}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_exception):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        endpoint = self.server.endpoint
        if not (sent := self.rfile.read(int(self.headers["Content-Length"]))):
            return  # the client was stopped between its headers and its body
        body = json.loads(sent)
        endpoint.requests.append(request := Request(self.path, dict(self.headers), body))
        response = endpoint.script(request)
        content = json.dumps(response.body).encode() if isinstance(response.body, dict) else response.body
        with suppress(ConnectionError):  # a client that timed out or was killed
            self.send_response(response.status)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [content] if isinstance(content, bytes) else content:
                self.wfile.write(chunk)

    def log_message(self, *_arguments):
        pass
