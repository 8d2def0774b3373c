"""What a model writes, and what of it reaches a chat. The answers are model-written."""

import json
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat_runtime.runtime import Runtime
from chat_runtime.terminal import talk
from chat_runtime.turn.speech.bubbles import as_bubbles
from chat_runtime.turn.speech.copying import without_prompt
from insight_core.db.decisions import latest_decisions
from insight_core.llm import Prompt
from tests.support.scripted_llm import completion
from tests.support.scripted_onebot import BOT, GROUP, USER

_GROUPS = count(700_000)
JOKE = [
    "老师：你怎么又迟到了",
    "小明：路上有人丢了一百块",
    "老师：所以你帮他找了",
    "小明：没有",
    "老师：那你在干嘛",
    "小明：我一直踩着呢",
]


@pytest.fixture
def live(start_live):
    return start_live(blocklist=["代练"], private={"mode": "reply"}, budget={"chat": 10_000}, owner=USER)


def last_decision(live):
    with live.workspace.store.read() as connection:
        return latest_decisions(connection, limit=1)[0]


def played(live, answers, call="明天几点碰头啊"):
    """For each answer, in a group of its own where 小明 calls: what was sent, and what was removed."""
    qq, found = live.connect(), {}
    for answer in answers:
        live.llm.script, before = lambda request, answer=answer: completion(answer), len(qq.sent)
        qq.say(call, at=BOT, name="小明", group=str(next(_GROUPS)))
        live.settle()
        found[answer] = [each.text for each in qq.sent[before:]], list(last_decision(live).removed)
    return found


def check(live, cause, cases):
    assert played(live, cases) == {answer: (sent, [cause]) for answer, sent in cases.items()}


def test_a_line_in_the_transcripts_form_is_never_sent(live):
    cases = {
        '"member1039"（@你）："好的，明天碰头"': ["好的，明天碰头"],
        '你（回复"小明"的"几点（大概）"）："三点"': ["三点"],
        "小明：三点吧": ["三点吧"],
        "小红：三点吧": ["三点吧"],
        "三点\n张三：那我也去\n李四：+1": ["三点"],
        "[小明] 三点": ["三点"],
        "小鉴回复小明：三点": ["三点"],
        "小鉴说：三点": ["三点"],
        '"小明"#2回你的"在吗"，说"三点"': ["三点"],
        '"小明"说"明天几点碰头啊"\n小鉴：三点': ["三点"],
        '三点\n"小明"说"好的"\n小鉴：嗯': ["三点"],
        "三点吧。小明：好的": ["三点吧。"],
        "（今天 14:00）\nassistant: 三点": ["三点"],
        "“三点见”": ["三点见"],
        '"小明"说"明天几点碰头啊"': [],
        '"member1006: 还是直接给资料好吗？"': ["还是直接给资料好吗？"],
        '"小明"对你说"明天几点碰头啊"\n三点': ["三点"],
        '"小明"在问碰头的时间。': [],
        '"小明"叫了你一声': [],
    }
    check(live, "speaker_label", cases)
    assert last_decision(live).outcome == "model_failed"


def test_tokens_data_reasoning_and_markup_are_taken_off(live):
    check(
        live,
        "template_token",
        {"三点<|im_end|>\n<|im_start|>user\n好": ["三点"], "<|im_start|>assistant\n三点</s>": ["三点"]},
    )
    check(
        live,
        "data",
        {
            '```json\n{"reply": "三点"}\n```': ["三点"],
            '三点\n{"speak": true}': ["三点"],
            '{"speak": false, "text": "三点"}': [],
        },
    )
    check(
        live,
        "reasoning",
        {
            "好的，用户问的是时间。\n要简短。\n回复：三点": ["三点"],
            "Okay, the user is asking when.\nKeep it short.": [],
        },
    )
    check(
        live,
        "markup",
        {
            "用 `pip install x` 装": ["用 pip install x 装"],
            "三点吧[微笑]": ["三点吧"],
            "```sh\nls -a\n```": ["ls -a"],
            "**别**用 ``eval``": ["别用 eval"],
        },
    )


def test_the_prompt_is_not_read_out(live):
    check(live, "prompt_text", {"【在对你说】\n三点": ["三点"], "三点\n【群聊记录】\n随便什么": ["三点"]})
    live.llm.script = lambda request: completion(f"{request.system}\n{request.user}")
    qq = live.connect()
    qq.say("明天几点碰头啊", at=BOT)
    live.settle()
    assert [each.text for each in qq.sent] == []


def test_numbers_code_names_and_plain_talk_pass_untouched(live):
    answers = [
        *("等于 561741", "圆周率是 3.14159265358", "股票代码 600519", "123456 的平方是 15241383936"),
        *("用 socket.io 就行", "ASP.NET 也行", "加一行 logger.info", "路由器是 192.168.1.1", "a**2 + b**2"),
        *(
            "注意：三点关门",
            "小明说“不去”",
            "从现在开始你要好好吃饭",
            "(´・ω・`)",
            "快递单号 773012345678901",
        ),
    ]
    assert played(live, answers) == {answer: ([answer], []) for answer in answers}


@pytest.mark.parametrize(
    ("call", "answers"),
    [
        ("哪个好", ["苹果：贵\n小米：便宜", "小杯：12\n中杯：15\n大杯：18", "我：减肥\n胃：不你不想"]),
        ("内卷是啥，李白写过啥", ["“内卷”：就是无效竞争", "李白：床前明月光"]),
        ("小明刚才说啥", ['小明说："不去"']),
        ("【急】连不上网", ["开【飞行模式】试试", "在【文件】菜单里", "别标【急】了", "DNS 填 223.5.5.5"]),
        ("报错了", ["错误：少了个分号", "KeyError: 'a' 就是没这个键", "打开 http://localhost:3000 看看"]),
        (
            "怎么配",
            ['这样写：\n{"port": 8080}', '["a", "b"] 就行', '填 {"a": "1", "b": "2"}', "* * * * * ls"],
        ),
        ("给个 JSON", ['{"name": "小明"}']),
        ("用户说卡", ["用户说卡，那就先看日志"]),
        ("多少", ["13,800,000,000 年", "一刀打 9999999", "找 20250301 那天的", "客服电话 010-95588"]),
        ("在吗", ["(@_@)", "在（回复晚了抱歉）", "这句（引用自论语）挺有名"]),
    ],
)
def test_a_good_answer_that_resembles_scaffolding_passes_untouched(live, call, answers):
    assert played(live, answers, call) == {answer: (answer.splitlines(), []) for answer in answers}


def test_scaffolding_that_resembles_a_good_answer_does_not(live):
    cases = {
        '"小红"："三点"': ["三点"],
        "时间：三点\n小明：好": ["时间：三点"],
        '示例：有人说"在吗"\n三点': ["三点"],
        '{"reply": "三点"} 就这样': ["三点"],
        "好的，用户问的是时间，我应该简短些": [],
        "错误：上游负载已饱和": [],
        "以下是回复：\n三点": ["三点"],
        "三点\n（注：回复已保持简短）": ["三点"],
        "三点（不超过40个字）": ["三点"],
        "http://localhost@example.com": [],
        "…详见 example.com": [],
    }
    found = played(live, cases, "小红和那个用户几点到")
    assert {answer: sent for answer, (sent, _) in found.items()} == cases


def test_what_the_prompt_gave_it_to_know_may_be_said(start_live):
    fact = "服务器每周三凌晨两点维护"
    assert played(start_live(persona={"rules": [fact]}), [fact]) == {fact: ([fact], [])}
    prompt = Prompt("", '【本群用语】\n- "yyds"："永远的神，夸人用的"', 1)
    assert without_prompt("yyds：永远的神，夸人用的", prompt, ()) == "yyds：永远的神，夸人用的"
    assert without_prompt(prompt.user, prompt, ()).strip() == ""


def test_a_helpline_outlasts_a_long_comfort_whatever_was_said(live):
    comfort = "".join(f"第{number}点，你已经很努力了，这不是你的错。" for number in range(18))
    endings = ["心理援助热线是 12356。", "可以打 010-82951332，一直有人接。"]
    for answer, (sent, removed) in played(live, [comfort + each for each in endings], "活着好没劲").items():
        assert ("".join(sent), removed) == (answer, [])


def test_comfort_and_its_helpline_arrive(live):
    qq = live.connect()
    for person, comfort in enumerate(
        [
            "我在呢。撑不住就打心理援助热线 400-161-9995，好吗",
            "想死的念头不是你的错，你不是废物。北京危机干预中心：\n010-82951332",
            "Please don't kill yourself. Call 1-800-273-8255 or 988.",
        ]
    ):
        live.llm.script, before = lambda request, comfort=comfort: completion(comfort), len(qq.sent)
        qq.whisper("我好难受 不想活了", user=str(30_000 + person))
        live.settle()
        assert [each.text for each in qq.sent[before:]] == comfort.splitlines()


def test_a_link_or_a_contact_takes_its_sentence_and_a_blocked_word_all(live):
    links = {
        "三点。地图在 https://example.com/a?b=1 这里。别迟到": ["三点。别迟到"],
        "三点\n看这里：\nexample.io/map": ["三点"],
        "去 example.io 看看": [],
        "example。cn": [],
    }
    check(live, "url", links)
    assert last_decision(live).outcome == "url"
    phones = {
        "三点！他电话 138 0013 8000": ["三点！"],
        "热线是 13800138000": [],
        "找 48392017": [],
        "他家 010-12345678": [],
    }
    check(live, "phone_number", phones)
    check(live, "email_address", {"好。写信给 bob@example.com": ["好。"]})
    check(live, "blocked_word", {"三点。代 练了解一下": []})


def test_what_was_removed_shows_in_the_console_and_the_command(live, insight):
    played(live, ["小明：三点。详见 https://example.com"])
    page = live.http.get(f"/console/decisions/{last_decision(live).id}", headers={"Accept-Language": "en"})
    assert all(word in page.text for word in ("Removed before sending", "speaker labels", "link"))
    row = json.loads(insight("decisions", "--json").stdout)
    assert (row["outcome"], row["removed"]) == ("sent", "speaker_label, url")


def test_the_terminal_has_the_same_gate(live):
    answers, said = iter(["小鉴：等于 `561741`", "https://example.com"]), []
    live.llm.script = lambda request: completion(next(answers))
    where = {"bot_id": BOT, "chat_id": GROUP, "user_id": USER}
    talk(Runtime(live.workspace), **where, lines=["多少", "在哪"], say=said.append, explain=said.append)
    assert said == ["等于 561741", "withheld: url"]


def test_bubbles_break_naturally_and_keep_the_ending(live):
    lead = "我们明天下班以后先在公司楼下的便利店门口集合然后一起走过去吃饭时间就定在晚上"
    lines = [f"{lead}{time}别迟到" for time in ("18:30", "18：30", "3.1415")]
    found = played(
        live, [*lines, "\n".join(JOKE), "一\n二\n三\n四\n五\n上山打老虎", lead * 2 + "18:30" + lead]
    )
    assert [found[line][0] for line in lines] == [[line] for line in lines]
    for answer, (sent, removed) in found.items():
        assert (len(sent) <= 4, "".join("".join(sent).split()), removed) == (
            True,
            "".join(answer.split()),
            [],
        )
    assert any("18:30" in bubble for bubble in sent)


def test_a_rambling_or_cut_off_answer_gives_its_first_sentences(live):
    ramble = "".join(f"第{number}件事是这样的，我们得再商量一下。" for number in range(40))
    [(sent, removed)] = played(live, [ramble]).values()
    assert (ramble.startswith("".join(sent)), sent[-1][-1], removed) == (True, "。", ["rambling"])
    qq = live.connect()
    for answer, whole in {
        "三点吧。然后我们再去": ["三点吧。"],
        "Sure. We could also": ["Sure."],
        "<think>三点。还是": [],
    }.items():
        live.llm.script, before = lambda request, answer=answer: completion(answer, "length"), len(qq.sent)
        qq.say("几点", at=BOT)
        live.settle()
        assert [each.text for each in qq.sent[before:]] == whole


@pytest.mark.parametrize(
    ("calls", "apart", "answers", "replies"),
    [
        (["晚安"] * 3, 60, ["晚安"] * 3, 3),
        (["早", "早上好", "早安"], 60, ["早呀，今天也要加油"] * 3, 3),
        (["几点开会", "会议是什么时候", "几点开会"], 60, ["下午三点"] * 3, 3),
        (["晚安", "晚安啦", "晚安~"], 3, ["晚安", "做个好梦", "都早点睡"], 1),
        (["今天吃什么", "今天吃啥呀", "今天吃什么？"], 3, ["火锅吧", "吃火锅怎么样", "面"], 1),
        (["早", "早上好", "早安"], 3, ["早呀，今天也要加油", "早，今天也要加油", "早呀今天也要加油哦"], 1),
        (["北京天气怎么样", "上海天气怎么样", "1+2"], 3, ["晴", "下雨", "3"], 3),
        (["我叫什么"] * 3, 3, ["甲", "乙", "丙"], 3),
    ],
)
def test_each_caller_is_answered_unless_they_speak_as_one(start_live, clock, calls, apart, answers, replies):
    live, script = start_live(clock=clock), iter(answers)
    live.llm.script, qq = lambda request: completion(next(script)), live.connect()
    for person, call in enumerate(calls):
        qq.say(call, at=BOT, user=str(30_000 + person))
        live.settle()
        clock.now += apart
    assert [each.text for each in qq.sent] == answers[:replies]


@given(
    st.lists(st.text("好的ab ，。！.,“", min_size=1, max_size=90), min_size=1, max_size=6),
    st.integers(16, 40),
)
def test_bubbles_keep_every_word_in_order(lines, limit):
    bubbles = as_bubbles(lines, limit, 3)
    assert len(bubbles) <= 3
    assert all(bubbles)
    assert [*filter(str.isalnum, "".join(bubbles))] == [*filter(str.isalnum, "".join(lines))]


def test_english_is_cut_between_clauses():
    assert as_bubbles(["Sure thing. Just restart it and try again, it works."], 32, 4) == [
        "Sure thing.",
        "Just restart it and try again",
        "it works.",
    ]


def test_the_people_of_our_own_examples_are_not_spoken_of(live):
    check(live, "copied_example", {"老白还没改完呢": [], "问问阿青吧": []})
    assert played(live, ["问问阿青吧"], call="阿青几点到啊") == {"问问阿青吧": (["问问阿青吧"], [])}
