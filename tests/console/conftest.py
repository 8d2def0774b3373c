import os
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from tests.support.chat import exchanges, store, sweep
from tests.support.live import TOKEN
from tests.support.scripted_llm import ScriptedLlm
from tests.support.scripted_onebot import GROUP

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture
def live(open_workspace, start_live):
    """A running bot whose group has taught eight examples. Every nickname there is markup."""
    with ScriptedLlm() as teacher:
        workspace = open_workspace(llm=teacher.settings)
        store(workspace, [replace(each, sender_name="<b>粗</b>") for each in exchanges(8, group=GROUP)])
        sweep(workspace)
    return start_live()


@pytest.fixture
def page(live):
    """A browser at the sign-in form. Playwright keeps an event loop running, so it lives for one test."""
    if (program := shutil.which("chromium")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE)
        opened = browser.new_page(base_url=live.url, locale="en")
        opened.goto("/")
        yield opened
        browser.close()


@pytest.fixture
def console(page):
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Playground").wait_for()
    return page
