import tomllib

from playwright.sync_api import expect

from tests.support.chat import TRIGGERS
from tests.support.live import TOKEN
from tests.support.scripted_llm import Response, ScriptedLlm
from tests.support.scripted_onebot import BOT, GROUP, USER


def prompt_for(console, text):
    console.goto("/console/playground")
    console.get_by_label("Message").fill(text)
    console.get_by_role("button", name="Show the prompt").click()
    return "\n".join(console.locator("pre").all_inner_texts())


def test_signing_in_and_out_and_the_language(page, live):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    for token, shown in (("wrong", "That is not the token."), (TOKEN, "Needs attention")):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_text(shown)).to_be_visible()
    page.get_by_role("link", name="中文").click()
    page.get_by_role("button", name="退出").click()
    expect(page.get_by_label("令牌")).to_be_visible()
    assert page.goto("/console/memories").status == 401
    assert all(url.startswith(live.url) for url in requested)


def test_a_banned_example_leaves_the_playgrounds_prompt(console, live):
    learned = f'示例：有人对你说"{TRIGGERS[0]}"\nassistant\n辛苦了'
    assert learned in prompt_for(console, TRIGGERS[0])
    console.goto(f"/console/groups/{GROUP}")
    example = console.locator("article", has_text=TRIGGERS[0])
    example.get_by_role("button", name="Ban").click()
    expect(example).to_contain_text("banned")
    assert learned not in prompt_for(console, TRIGGERS[0])
    assert live.llm.requests == []


def test_a_reply_is_traced_to_its_sources_and_markup_stays_text(console, live):
    live.post(
        "memories",
        {"bot_id": BOT, "scope": "group", "group_id": GROUP, "user_id": USER, "text": "<i>爱吃火锅</i>"},
    )
    qq = live.connect()
    qq.say(f"{TRIGGERS[0]}<hr>", at=BOT, name="<script>alert(1)</script>")
    live.settle()
    console.get_by_role("link", name="Why").click()
    console.get_by_role("link", name="Trace").click()
    for text in ("收到1", "辛苦了", "<b>粗</b>", "<hr>", "<i>爱吃火锅</i>", "<script>alert(1)</script>"):
        expect(console.locator("main")).to_contain_text(text)
    assert console.locator("main :is(b, i, hr, script)").count() == 0


def test_correcting_a_memory_and_forgetting_the_member(console, live):
    live.post("memories", {"bot_id": BOT, "scope": "private", "user_id": "20001", "text": "养了一只猫"})
    console.get_by_role("link", name="Memories").click()
    console.get_by_role("link", name="20001").first.click()
    console.locator("[name=text]").fill("养了一只兔子")
    console.get_by_role("button", name="Correct").click()
    console.get_by_role("button", name="Pin", exact=True).click()
    expect(console.locator("article").first).to_contain_text("pinned")
    assert "兔子" in live.context("我的兔子", group=None, user="20001")["prompt"]
    console.get_by_label("I am sure").check()
    console.get_by_role("button", name="Forget this member").click()
    expect(console.get_by_role("heading", name="Forgotten")).to_be_visible()
    assert live.context("我的兔子", group=None, user="20001")["prompt"] == ""
    assert TRIGGERS[0] not in live.texts()


def test_only_edited_settings_are_saved_and_a_refusal_keeps_what_was_typed(console, live):
    console.goto(f"/console/groups/{GROUP}")
    console.get_by_role("link", name="All settings").click()
    console.locator("[name='persona.name']").fill("阿鉴")
    console.get_by_label("retention_days").fill("-1")
    console.get_by_role("button", name="Save").click()
    expect(console.get_by_role("alert")).to_contain_text("retention_days")
    live.configure(blocklist=["辛苦"])  # by someone else, while the form is open
    console.get_by_label("retention_days").fill("400")
    console.get_by_role("button", name="Save").click()
    console.get_by_role("link", name="All settings").wait_for()
    saved = tomllib.loads(live.home.settings_file.read_text("utf-8"))["groups"]
    assert saved == {GROUP: {"retention_days": 400, "persona": {"name": "阿鉴"}}}


def test_a_page_on_another_origin_changes_nothing(console, live):
    """Another port of the same host is sent the cookie, so it is the hardest case."""
    with ScriptedLlm(lambda request: Response(b"")) as elsewhere:
        form = f'<form method="post" action="{live.url}/console/memories/forget">'
        form += '<input name="person" value="20001"><input name="sure"><button>go</button></form>'
        console.route(elsewhere.base_url, lambda route: route.fulfill(body=form, content_type="text/html"))
        console.goto(elsewhere.base_url)
        console.get_by_role("button").click()
        expect(console.get_by_role("alert")).to_contain_text("did not come from")
    assert TRIGGERS[0] in live.texts()
