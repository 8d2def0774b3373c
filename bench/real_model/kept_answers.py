"""A model's answers, each kept in a file named for its request, so that none is waited for twice."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import httpx

from bench.real_model.rig import PATIENCE, Row
from insight_core.base.files import digest, write_if_changed
from insight_core.llm import Gate, Prompt, Purpose
from insight_core.llm.completions import Completion
from insight_core.workspace import Workspace

_MOST_TOKENS = 128  # the gate keeps less than this, and a model that rambles is slow


class KeptAnswers(Gate):
    """A prompt that is asked again, after an answer with no speech in it, gets an answer of its own."""

    def __init__(self, workspace: Workspace, url: str | None, folder: Path) -> None:
        super().__init__(workspace.home, workspace.store, lambda: workspace.settings, workspace.clock)
        self.prompts: list[Prompt] = []
        self.prompt_tokens: list[int] = []
        self._url, self._folder = url, folder
        self._asked: Counter[str] = Counter()

    async def ask(self, purpose: Purpose, prompt: Prompt, group_id: str, user_id: str = "") -> str:
        request = {
            "messages": _messages(prompt),
            "max_tokens": _MOST_TOKENS,
            "temperature": prompt.temperature,
        }
        self._asked[key := json.dumps(request)] += 1
        body = self._post("chat/completions", request, self._asked[key])
        self.prompts.append(prompt)
        self.prompt_tokens.append(body["usage"]["prompt_tokens"])
        return Completion.model_validate(body).text()

    def likelihood(self, prompt: Prompt, reply: str) -> Row:
        return self._post("likelihood", {"messages": _messages(prompt), "reply": reply})

    def _post(self, route: str, request: Row, attempt: int = 1) -> Row:
        file = self._folder / f"{digest(json.dumps([route, request, attempt]).encode())}.json"
        if not file.exists():
            if not self._url:
                raise SystemExit(f"{self._folder} lacks an answer to a prompt, so --url is needed.")
            response = httpx.post(f"{self._url}/{route}", json=request, timeout=PATIENCE).raise_for_status()
            kept = {"request": request, "response": response.json()}
            write_if_changed(file, json.dumps(kept, ensure_ascii=False).encode())
        return json.loads(file.read_bytes())["response"]


def _messages(prompt: Prompt) -> list[Row]:
    return [asdict(message) for message in prompt.messages]
