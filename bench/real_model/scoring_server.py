"""A model behind a chat-completions endpoint that also says how likely it finds a given reply.

ENV/bin/python bench/real_model/scoring_server.py MODEL.gguf --port 8000 --threads 1

ENV needs llama-cpp-python, and nothing of this project. Reading a prompt takes most of the time, so a
likelihood that follows the answer to the same prompt costs only the reply's tokens. llama-cpp-python's own
server would score every token of the prompt too.
"""

import argparse
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import takewhile
from typing import Any

import numpy as np
from llama_cpp import Llama, llama_get_logits_ith
from llama_cpp.llama_chat_format import Jinja2ChatFormatter

type Body = dict[str, Any]


class Model:
    def __init__(self, path: str, threads: int) -> None:
        self._llama = llama = Llama(
            path, n_ctx=4096, n_threads=threads, n_threads_batch=threads, verbose=False
        )
        end = llama.detokenize([llama.token_eos()], special=True).decode()
        self._template = Jinja2ChatFormatter(llama.metadata["tokenizer.chat_template"], end, "")

    def complete(self, request: Body) -> Body:
        options = {name: request[name] for name in ("max_tokens", "temperature")}
        done = self._llama.create_completion(self._prompt(request), **options)
        (choice,) = done["choices"]
        message = {"role": "assistant", "content": choice["text"]}
        return {
            "choices": [{"message": message, "finish_reason": choice["finish_reason"]}],
            "usage": done["usage"],
        }

    def likelihood(self, request: Body) -> Body:
        """The natural log of the chance that it answers exactly `reply` and stops, at temperature 1."""
        llama, prompt = self._llama, self._prompt(request)
        reply = [*llama.tokenize(request["reply"].encode(), add_bos=False), llama.token_eos()]
        # The last token is always read again, for its logits. `eval` forgets what lies past `n_tokens`.
        held = zip(llama.eval_tokens, prompt[:-1], strict=False)
        llama.n_tokens = len([*takewhile(lambda both: both[0] == both[1], held)])
        unread, total = prompt[llama.n_tokens :], 0.0
        for token in reply:
            llama.eval(unread)
            logits = np.ctypeslib.as_array(llama_get_logits_ith(llama.ctx, -1), (llama.n_vocab(),)).astype(
                float
            )
            total += logits[token] - np.logaddexp.reduce(logits)
            unread = [token]
        return {"log_probability": total, "tokens": len(reply)}

    def _prompt(self, request: Body) -> list[int]:
        text = self._template(messages=request["messages"], enable_thinking=False).prompt
        return self._llama.tokenize(text.encode(), add_bos=False, special=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--threads", type=int, default=1)
    chosen = parser.parse_args()
    model = Model(chosen.model, chosen.threads)
    routes = {"/v1/chat/completions": model.complete, "/v1/likelihood": model.likelihood}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            answer = routes[self.path](json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    with HTTPServer(("127.0.0.1", chosen.port), Handler) as server:
        print(f"Serving http://127.0.0.1:{server.server_port}/v1", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
