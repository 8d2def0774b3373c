"""`insight init`: the questions, and what is done with the answers."""

import asyncio
import sys
from dataclasses import dataclass
from getpass import getpass

from insight_cli.output import err, printable, say
from insight_core.base.errors import LlmError, SettingsError
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.base.settings.editing import Changes, edit_settings, preview_settings
from insight_core.base.settings.token import access_token
from insight_core.llm.probe import probe
from insight_core.workspace import Workspace


@dataclass(frozen=True)
class Answers:
    """An empty answer keeps the setting as it is."""

    base_url: str = ""
    api_key: str = ""
    model: str = ""
    owner: str = ""
    name: str = ""
    description: str = ""


def ask_questions(current: Settings) -> Answers:
    llm, persona = current.llm, current.persona
    err.print("Press Enter to keep what is in brackets.")
    base_url = _ask("OpenAI-compatible endpoint, such as http://127.0.0.1:11434/v1", llm.base_url)
    has_endpoint = bool(base_url) or llm.configured
    kept_key = "unchanged" if llm.api_key and not base_url else None
    return Answers(
        base_url=base_url,
        api_key=_ask("API key, not shown as you type", kept_key, hidden=True) if has_endpoint else "",
        model=_ask("Model", llm.model) if has_endpoint else "",
        owner=_ask("Your own QQ number", current.owner),
        name=_ask("The bot's name", persona.name),
        description=_ask("Its character, in a sentence", persona.description),
    )


def set_up(home: Home, current: Settings, answers: Answers, *, test: bool) -> None:
    """An endpoint that fails its test is not saved, so that it cannot replace one that works."""
    changes = _changes(home, current, answers)
    proposed = preview_settings(home, changes)
    failure = _failure(home, proposed) if test and proposed.llm.configured else None
    dropped = failure and changes.pop("llm", None)
    settings = edit_settings(home, changes)
    say(f"Wrote {home.settings_file}")
    if not settings.llm.configured:
        say("No model is set up: the bot records and learns, but cannot chat.")
    say("\nIn NapCat, add a WebSocket client (reverse WebSocket):")
    say(f"  URL    ws://127.0.0.1:{settings.serve.port}/onebot/v11/ws")
    say(f"  Token  {access_token(home, settings)}")
    say("\nThen run `insight up`. The bot only listens in a group until `insight mode GROUP reply`.")
    if failure:
        advice = " The endpoint was not saved; run `insight init` again, or add --no-test." if dropped else ""
        raise SettingsError(f"The test request failed: {failure}.{advice}")


def _ask(question: str, current: object, *, hidden: bool = False) -> str:
    prompt = printable(f"{question} [{current or 'none'}]: ")
    if hidden and sys.stdin.isatty():  # getpass reads the terminal even when the answers are piped
        return getpass(prompt).strip()
    err.print(prompt, end="", soft_wrap=True)
    answer = sys.stdin.readline().removeprefix("\ufeff").strip()
    if not sys.stdin.isatty():
        err.print()
    return answer


def _changes(home: Home, current: Settings, answers: Answers) -> Changes:
    llm = _given(base_url=answers.base_url, model=answers.model, api_key=answers.api_key)
    if current.llm.configured and current.llm.api_key and not answers.api_key:
        before, after = current.llm.base_url, preview_settings(home, {"llm": llm}).llm.base_url
        if before and after and (before.host, before.port) != (after.host, after.port):
            llm["api_key"] = ""  # one provider's key is not for another to see
    persona = _given(name=answers.name, description=answers.description)
    return _given(owner=answers.owner, llm=llm, persona=persona)


def _given(**values: object) -> Changes:
    return {key: value for key, value in values.items() if value}


def _failure(home: Home, settings: Settings) -> LlmError | None:
    err.print("Sending one test request...")
    with Workspace.open(home, settings) as workspace:
        try:
            asyncio.run(probe(workspace.gate(), workspace.settings.owner))
        except LlmError as error:
            return error
    say("The endpoint accepted the key and the model.")
    return None
