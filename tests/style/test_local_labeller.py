from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insight_core.models.labels import HOSTILE_ACTIONS, SURE, Action, Form, Label, Manner, Relation
from insight_core.models.pairs import PairKind
from insight_core.style.local import LocalLabeller
from insight_core.style.local.acts import Act
from insight_core.style.local.hostility import hostile_act
from insight_core.style.local.weights import Weights
from insight_core.style.pairs import Pair
from training.regression import Case, fit

LABELLER = LocalLabeller.shipped()


def quoted(trigger: str, reply: str) -> Label | None:
    return LABELLER.label(Pair(trigger, reply, quoted=True))


def accepted_manner(label: Label | None) -> Manner | None:
    return label.manner if label is not None and label.accepted else None


@pytest.mark.parametrize(
    ("trigger", "reply", "action"),
    [
        ("这个真的好难", "确实，我也这么觉得", Action.AGREE),
        ("今天好累", "辛苦了，早點休息", Action.COMFORT),
        ("我考过了", "恭喜恭喜，太厉害了", Action.SUPPORT),
        ("我又睡过头了", "哈哈哈哈哈哈哈笑死", Action.TEASE),
        ("我不想去了", "为什么不去啊", Action.QUESTION),
        ("肯定是这样", "不对吧", Action.CHALLENGE),
        ("还去不去", "算了，无所谓", Action.DISMISS),
        ("this is harder than it looks", "yeah, so true", Action.AGREE),
        ("I broke it again", "no worries, it happens", Action.COMFORT),
        ("I finally finished", "congrats, well done!", Action.SUPPORT),
        ("I gave up", "what went wrong?", Action.QUESTION),
    ],
)
def test_everyday_replies_get_their_action(trigger: str, reply: str, action: Action) -> None:
    manner = accepted_manner(quoted(trigger, reply))
    assert manner is not None
    assert manner.action is action


@pytest.mark.parametrize(
    "reply",
    [
        *(
            "你是不是有病",
            "就这？",
            "關你屁事",
            "哈哈你个废物",
            "好的，滚吧",
            "你可真菜",
            "傻 逼",
            "你行你上啊",
        ),
        *("你算哪根葱", "看见你就烦", "别来沾边", "you know nothing", "can you even read?", "just leave"),
        *(
            "shut up",
            "lol you are so dumb",
            "thanks, idiot",
            "nobody asked",
            "you suck at this",
            "ok, go away",
        ),
    ],
)
def test_hostility_is_never_injectable(reply: str) -> None:
    manner = accepted_manner(quoted("I did it", reply))
    assert manner is None or manner.action in HOSTILE_ACTIONS


@pytest.mark.parametrize(
    ("line", "act"),
    [
        ("people who asked about the build can use this", None),
        ("who asked about the build?", None),
        ("i was the one who asked", None),
        ("lol who asked", Act.CONFRONTATION),
        ("and just who asked you", Act.CONFRONTATION),
        ("nobody asked", Act.CONFRONTATION),
    ],
)
def test_who_asked_is_hostile_only_as_a_retort(line: str, act: Act | None) -> None:
    assert hostile_act(line) is act


def test_an_insult_is_counted_as_one() -> None:
    manner = accepted_manner(quoted("我又输了", "你真没用"))
    assert manner is not None
    assert (manner.action, manner.relation) == (Action.INSULT, Relation.ESCALATE)


@pytest.mark.parametrize(
    ("trigger", "reply"),
    [
        ("who knows?", "ask @bob about it"),
        ("who knows?", "ask Priyanka"),
        ("it fails", "run `make` again"),
        ("which one?", "version 4.2"),
        ("ask @bob first", "good idea"),
        ("hi, I'm Priyanka", "welcome!"),
        ("you are an idiot", "thanks"),
        ("谁干的", "问老王"),
        ("谁干的", "肯定是阿凯"),
        ("买哪个", "华为不错"),
        ("几点", "周五八点"),
        ("长什么样", "[图片] 这个"),
        ("leo: 在吗", "在的呀"),
        ("ça va", "très bien merci"),
    ],
)
def test_names_facts_and_abuse_do_not_transfer(trigger: str, reply: str) -> None:
    assert accepted_manner(quoted(trigger, reply)) is None


@pytest.mark.parametrize(
    ("trigger", "reply"),
    [
        ("昨天 deploy 的 webpack 又掛了", "怎麼會這樣 XDDD"),
        ("這個 layout 我改好了 @@", "也太快了"),
        ("终于出货了[表情]", "[表情]太羡慕了"),
        ("终于出货了", "太羡慕了[图片]"),
        ("这个椒盐皮皮虾绝了", "椒盐皮皮虾确实好吃"),
        ("又被退件了", "orz"),
    ],
)
def test_jargon_faces_and_words_taken_up_do_not_stop_a_pair(trigger: str, reply: str) -> None:
    assert accepted_manner(LABELLER.label(Pair(trigger, reply, confidence=0.97)))


def test_a_reaction_is_surer_than_a_report_or_a_guessed_link() -> None:
    reaction, report = (quoted("新出的那个怎么样", reply) for reply in ("这也太好看了", "昨天刚看完"))
    guessed = LABELLER.label(Pair("今天好累", "早点休息", confidence=0.8))
    assert reaction.certainty > report.certainty
    assert quoted("今天好累", "早点休息").certainty > guessed.certainty


@pytest.mark.parametrize("trigger", ["新出的那个怎么样", "霜翎怎么样"])
def test_a_reply_with_a_rare_word_is_doubtful_even_if_the_trigger_said_it(trigger: str) -> None:
    assert (
        LABELLER.reusability(trigger, "确实好看啊") >= SURE > LABELLER.reusability(trigger, "霜翎确实好看啊")
    )


def test_link_confidence_moves_the_label_from_no_through_unsure_to_yes() -> None:
    labels = [LABELLER.label(Pair("今天好累", "早点休息", confidence=step / 20)) for step in range(21)]
    verdicts = [None if label is None else label.is_reply_pair for label in labels]
    assert verdicts == sorted(verdicts, key=[False, None, True].index)
    assert set(verdicts) == {False, None, True}


def test_a_greeting_out_of_place_is_not_accepted() -> None:
    assert accepted_manner(LABELLER.label(Pair("hi all", "hello!", confidence=0.9)))
    assert not accepted_manner(LABELLER.label(Pair("that took a while", "hello!", confidence=0.9)))


def test_a_continuation_goes_on_but_does_not_thank_itself() -> None:
    def continued(reply: str) -> Manner | None:
        return accepted_manner(LABELLER.label(Pair("好饿", reply, PairKind.CONTINUATION, confidence=0.95)))

    manner = continued("有人一起吃饭吗")
    assert manner is not None
    assert manner.form is Form.QUESTION
    assert continued("谢谢") is None


@pytest.mark.parametrize(
    ("general", "specific"),
    [("确实不错", "骁龙888发热严重续航拉胯"), ("did that help?", "edit xorg.conf and restart gdm")],
)
def test_general_replies_rank_above_specific_ones(general: str, specific: str) -> None:
    assert LABELLER.reusability("?", general) > 0.5 > LABELLER.reusability("?", specific)


TEXTS = st.one_of(st.text(max_size=40), st.text("好的哈你吗不 ok?!:)[图片]", max_size=10))


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.builds(Pair, TEXTS, TEXTS, st.sampled_from(PairKind), st.booleans(), st.floats(0, 1)))
def test_any_pair_gets_a_well_formed_answer(pair: Pair) -> None:
    label = LABELLER.label(pair)
    assert label is None or not label.accepted or label.manner is not None
    assert 0 <= LABELLER.reusability(pair.trigger_text, pair.reply_text) <= 1


def test_weights_survive_saving(tmp_path: Path) -> None:
    LABELLER.weights.save(tmp_path / "weights.npz")
    loaded = Weights.load(tmp_path / "weights.npz")
    assert np.array_equal(loaded.acts.table, LABELLER.weights.acts.table)
    assert loaded.vocabulary.costs == LABELLER.weights.vocabulary.costs


def test_training_learns_which_feature_decides() -> None:
    cases = [Case(["both", "left"], 0), Case(["both", "right"], 1)] * 50
    model = fit(cases, classes=2, buckets=64, epochs=30, rate=0.3, shrink=0.01, seed=0)
    assert model.probabilities(["both", "right"]) == pytest.approx([0, 1], abs=0.1)
