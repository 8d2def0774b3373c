"""`insight init`: the questions, and what is done with the answers."""

import asyncio
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from getpass import getpass

from insight_cli.budget_words import EXAMPLES, read_budget, read_prices
from insight_cli.output import complain, err, printable, say
from insight_core.base.errors import InputError, LlmError, SettingsError
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.base.settings.editing import Changes, edit_settings, preview_settings
from insight_core.base.settings.llm import BudgetSettings, PriceSettings, same_host
from insight_core.base.settings.token import access_token
from insight_core.llm.budget import ceilings
from insight_core.llm.probe import VISION, probe, to_probe
from insight_core.workspace import Workspace

_NONE = "none"


@dataclass(frozen=True)
class Answers:
    """An empty answer keeps the setting as it is."""

    base_url: str = ""
    api_key: str = ""
    model: str = ""
    owner: str = ""
    name: str = ""
    description: str = ""
    budget: str = ""
    prices: str = ""
    vision_model: str = ""
    vision_base_url: str = ""
    vision_api_key: str = ""
    vision_prices: str = ""


def ask_questions(current: Settings) -> Answers:
    llm, persona = current.llm, current.persona
    err.print("Press Enter to keep what is in brackets.")
    base_url = _ask("OpenAI-compatible endpoint, such as http://127.0.0.1:11434/v1", llm.base_url)
    has_endpoint = bool(base_url) or llm.configured
    kept_key = "unchanged" if llm.api_key and not base_url else None
    answers = Answers(
        base_url=base_url,
        api_key=_ask("API key, not shown as you type", kept_key, hidden=True) if has_endpoint else "",
        model=_ask("Model", llm.model) if has_endpoint else "",
        owner=_ask("Your own QQ number", current.owner),
        name=_ask("The bot's name", persona.name),
        description=_ask("Its character, in a sentence", persona.description),
    )
    if not has_endpoint:
        return answers
    budget = _ask_for(read_budget, f"The most to spend, such as {EXAMPLES}", _in_words(current.budget))
    prices = (
        _ask_prices("your provider charges", current.budget.prices, needed=True) if _is_money(budget) else ""
    )
    return _ask_about_vision(current, replace(answers, budget=budget, prices=prices))


def _ask_about_vision(current: Settings, answers: Answers) -> Answers:
    """Last, so that a script which pipes only the earlier answers sets none."""
    vision = current.llm.vision
    model = _ask("A vision model, to which members' pictures would be sent, or `none`", vision.model)
    if not model or model.lower() == _NONE:
        return replace(answers, vision_model=model)
    base_url = _ask("Its endpoint", vision.base_url or "the main one")
    key = _ask("Its API key, not shown as you type", None, hidden=True) if base_url else ""
    needed = current.budget.limits_money or _is_money(answers.budget)
    prices = _ask_prices("it costs", vision.prices, needed=needed)
    return replace(
        answers, vision_model=model, vision_base_url=base_url, vision_api_key=key, vision_prices=prices
    )


def _ask_prices(subject: str, known: PriceSettings | None, *, needed: bool) -> str:
    question = f"What {subject} for a million tokens in and out, such as 2/8"
    current = known and f"{known.input:g}/{known.output:g}"
    return _ask_for(read_prices, question, current, needed=needed and not known)


def set_up(home: Home, current: Settings, answers: Answers, *, test: bool) -> None:
    """A model that fails its test is not saved, so that it cannot replace one that works."""
    changes = _changes(home, current, answers)
    proposed = preview_settings(home, changes)
    failures = _failures(home, proposed) if test and proposed.llm.configured else {}
    if "llm" in failures:
        dropped = changes.pop("llm", None)
    else:
        dropped = VISION in failures and changes.get("llm", {}).pop("vision", None)
    settings = edit_settings(home, changes)
    say(f"Wrote {home.settings_file}")
    if not settings.llm.configured:
        say("No model is set up: the bot records and learns, but cannot chat.")
    else:
        say(f"The bot spends at most {_in_words(settings.budget)}. `insight usage` shows on what.")
    say("\nIn NapCat, add a WebSocket client (reverse WebSocket):")
    say(f"  URL    ws://127.0.0.1:{settings.serve.port}/onebot/v11/ws")
    say(f"  Token  {access_token(home, settings)}")
    say("\nThen run `insight up`. The bot only listens in a group until `insight mode GROUP reply`.")
    if failures:
        causes = " ".join(f"The test of [{section}] failed: {error}." for section, error in failures.items())
        unsaved = "The endpoint" if "llm" in failures else "The vision model"
        advice = f" {unsaved} was not saved; run `insight init` again, or add --no-test." if dropped else ""
        raise SettingsError(causes + advice)


def _ask(question: str, current: object, *, hidden: bool = False) -> str:
    prompt = printable(f"{question} [{current or 'none'}]: ")
    if hidden and sys.stdin.isatty():  # getpass reads the terminal even when the answers are piped
        return getpass(prompt).strip()
    err.print(prompt, end="", soft_wrap=True)
    answer = sys.stdin.readline().removeprefix("\ufeff").strip()
    if not sys.stdin.isatty():
        err.print()
    return answer


def _ask_for(read: Callable[[str], object], question: str, current: object, *, needed: bool = False) -> str:
    """An answer that `read` accepts. A person is asked again, and a script is stopped."""
    while (answer := _ask(question, current)) or needed:
        try:
            read(answer)
        except InputError as error:
            if not (answer and sys.stdin.isatty()):
                raise
            complain(str(error))
        else:
            break
    return answer


def _is_money(budget: str) -> bool:
    return bool(budget) and "daily_tokens" not in read_budget(budget)


def _in_words(budget: BudgetSettings) -> str:
    return " and ".join(f"{each.size} a {'month' if each.is_monthly else 'day'}" for each in ceilings(budget))


def _changes(home: Home, current: Settings, answers: Answers) -> Changes:
    llm = _given(base_url=answers.base_url, model=answers.model, api_key=answers.api_key)
    if current.llm.configured and current.llm.api_key and not answers.api_key:
        before, after = current.llm.base_url, preview_settings(home, {"llm": llm}).llm.base_url
        if not same_host(before, after):
            llm["api_key"] = ""  # one provider's key is not for another to see
    llm |= _given(vision=_vision_changes(home, current, answers, llm))
    persona = _given(name=answers.name, description=answers.description)
    budget: Changes = dict(read_budget(answers.budget)) if answers.budget else {}
    if answers.prices:
        budget["prices"] = read_prices(answers.prices)
    elif _is_money(answers.budget) and current.budget.prices is None:
        raise InputError("A budget in money needs --prices: what a million tokens cost in and out.")
    return _given(owner=answers.owner, llm=llm, persona=persona, budget=budget)


def _vision_changes(home: Home, current: Settings, answers: Answers, llm: Changes) -> Changes:
    if answers.vision_model.lower() == _NONE:
        return {"model": ""} if current.llm.vision.model else {}
    vision = _given(
        model=answers.vision_model, base_url=answers.vision_base_url, api_key=answers.vision_api_key
    )
    if answers.vision_prices:
        vision["prices"] = read_prices(answers.vision_prices)
    if current.llm.vision.api_key and not answers.vision_api_key:
        after = preview_settings(home, {"llm": llm | {"vision": vision}}).llm.vision
        if not same_host(current.llm.vision.base_url, after.base_url):
            vision["api_key"] = ""
    return vision


def _given(**values: object) -> Changes:
    return {key: value for key, value in values.items() if value}


def _failures(home: Home, settings: Settings) -> dict[str, LlmError]:
    """By section. The others build on the main model, and are not tried without it."""
    failures = {}
    with Workspace.open(home, settings) as workspace:
        for endpoint in to_probe(settings.llm):
            err.print(printable(f"Testing {endpoint.model}, of [{endpoint.section}]..."))
            try:
                found = asyncio.run(probe(workspace.gate(), settings.owner, endpoint))
            except LlmError as error:
                failures[endpoint.section] = error
                if endpoint.section == "llm":
                    break
            else:
                say(" ".join(["The endpoint accepted the key and the model.", *found.needs, *found.warnings]))
    return failures
