"""Commands that write insight.toml."""

from typing import Annotated

import typer

from insight_cli.options import home_and_settings
from insight_cli.output import say
from insight_core.base.errors import InputError, NotFoundError, SettingsError

app = typer.Typer()


@app.command()
def init(
    base_url: Annotated[str, typer.Option(metavar="URL", help="An OpenAI-compatible endpoint.")] = "",
    api_key: Annotated[str, typer.Option(metavar="KEY", help="Its key. Or set INSIGHT_LLM__API_KEY.")] = "",
    model: Annotated[str, typer.Option(metavar="NAME", help="The model's name at that endpoint.")] = "",
    owner: Annotated[str, typer.Option(metavar="ID", help="Your own QQ number.")] = "",
    name: Annotated[str, typer.Option(metavar="TEXT", help="The bot's name.")] = "",
    description: Annotated[str, typer.Option(metavar="TEXT", help="The bot's character.")] = "",
    budget: Annotated[
        str, typer.Option(metavar="TEXT", help="The most to spend: '50 a month', '2 million tokens a day'.")
    ] = "",
    prices: Annotated[
        str, typer.Option(metavar="IN/OUT", help="What a million tokens cost, for a budget in money: 2/8.")
    ] = "",
    vision_model: Annotated[
        str, typer.Option(metavar="NAME", help="A model to which members' pictures may go, or 'none'.")
    ] = "",
    vision_base_url: Annotated[
        str, typer.Option(metavar="URL", help="Its endpoint, if not the main one.")
    ] = "",
    vision_api_key: Annotated[str, typer.Option(metavar="KEY", help="That endpoint's key.")] = "",
    vision_prices: Annotated[
        str, typer.Option(metavar="IN/OUT", help="What a million of its tokens cost.")
    ] = "",
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Ask nothing, as when an answer is given.")
    ] = False,
    test: Annotated[bool, typer.Option(help="Try each model, and find out what it needs.")] = True,
) -> None:
    """Set up the model, the owner, the persona and the budget, and print what to enter in NapCat."""
    from insight_cli.first_run import Answers, ask_questions, set_up

    home, current = home_and_settings()
    vision = vision_model, vision_base_url, vision_api_key, vision_prices
    given = Answers(base_url, api_key, model, owner, name, description, budget, prices, *vision)
    set_up(home, current, given if yes or given != Answers() else ask_questions(current), test=test)


@app.command()
def mode(
    chat: Annotated[str, typer.Argument(metavar="CHAT", help="A group id, or with --user a person's.")],
    wanted: Annotated[str, typer.Argument(metavar="MODE", help="off, listen, reply or active.")],
    user: Annotated[bool, typer.Option("--user", help="Set the private chat with this person.")] = False,
) -> None:
    """Set what the bot does in one chat. A running bot follows without a restart."""
    from insight_core.base.home import Home
    from insight_core.base.messages.ids import check_folder_id
    from insight_core.base.settings.bot import Mode
    from insight_core.base.settings.editing import edit_settings

    check_folder_id("CHAT", chat)
    try:
        chosen = Mode(wanted)
    except ValueError:
        raise InputError(f"MODE must be one of {', '.join(Mode)}") from None
    home = Home.from_environment()
    if not (home.settings_file.exists() or home.data.exists()):
        raise NotFoundError(
            f"Nothing is set up in {home.root}. Run `insight init` there, or set INSIGHT_HOME."
        )
    if user:
        in_effect = edit_settings(home, {"private": {"people": {chat: chosen.value}}}).private.people[chat]
    else:
        in_effect = edit_settings(home, {"groups": {chat: {"mode": chosen.value}}}).mode_of(chat)
    if in_effect is not chosen:
        raise SettingsError(f"Saved, but an INSIGHT_* variable keeps {chat} in {in_effect} mode")
    say(f"{'The private chat with' if user else 'Group'} {chat} is now in {chosen} mode.")
