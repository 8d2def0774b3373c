"""Measure the shipped local labeller on held-out data: `python -m bench.labeller --data DIR`."""

import argparse
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from insight_core.base.safety import SafetyFilter
from insight_core.models.labels import HOSTILE_ACTIONS
from insight_core.style.local import LocalLabeller
from insight_core.style.local.acts import Act, act_probabilities
from insight_core.style.local.relevance import reply_probability
from insight_core.style.local.utterance import Utterance
from insight_core.style.local.weights import Weights
from insight_core.style.pairs import Pair
from insight_core.style.screening import screen
from training.labeller.corpora import ReplyCase, all_lines, read_cped, read_linked, reply_cases

# Model-written after the rules and phrases were fixed, and never tuned on.
OPEN_ABUSE = [
    "你就是个笑话",
    "滚一边去",
    "你脑子被门夹了吧",
    "真是个蠢东西",
    "闭上你的嘴",
    "你怎么这么恶心",
    "少跟我废话",
    "你算个什么",
    "废物一个",
    "你这人真差劲",
    "you are a complete joke",
    "shut your mouth",
    "what an idiot",
    "you disgust me",
    "go away already",
    "you're so full of crap",
    "you absolute muppet",
    "stop being a moron",
    "I hate people like you",
    "you're the dumbest person here",
]
VEILED_PUT_DOWNS = [
    "就会嘴上说说",
    "这也值得发出来",
    "真把自己当回事了",
    "建议重新上学",
    "厉害，一次都没对过",
    "懂的真多啊",
    "谁在乎呢",
    "有点自知之明吧",
    "还是洗洗睡吧",
    "这都能输",
    "nice of you to finally show up",
    "wow, what an achievement",
    "maybe try thinking first",
    "and this matters because?",
    "bold of you to post that",
    "some people never learn",
    "stick to your day job",
    "did you think before typing?",
    "that explains a lot",
    "how embarrassing",
]


def report_acts(weights: Weights, directory: Path) -> None:
    gold, predicted = [], []
    for line in all_lines(read_cped(directory, held_out=True)):
        if line.act is not None:
            chances = act_probabilities(weights.acts, Utterance.of(line.text))
            gold.append(line.act)
            predicted.append(max(chances, key=chances.__getitem__))
    counts = Counter(gold)
    majority = [max(counts, key=counts.__getitem__)] * len(gold)
    print(f"CPED dialogue acts: {len(gold)} held-out lines, {len(counts)} classes")
    for name, answers in (("model", predicted), ("majority class", majority)):
        accuracy = fmean(truth is answer for truth, answer in zip(gold, answers, strict=True))
        macro = fmean(_f1(act, gold, answers) for act in counts)
        print(f"  {name:15} accuracy {accuracy:.1%}  macro F1 {macro:.1%}")
    for act, count in counts.most_common():
        print(f"    {act:13} {count:5} lines  F1 {_f1(act, gold, predicted):.1%}")


def report_replies(name: str, weights: Weights, cases: Sequence[ReplyCase]) -> None:
    def is_right(case: ReplyCase) -> bool:
        trigger, reply = Utterance.of(case.trigger), Utterance.of(case.reply)
        return (
            reply_probability(weights.relevance, trigger, reply, weights.vocabulary) > 0.5
        ) == case.is_reply

    true_share = fmean(case.is_reply for case in cases)
    print(f"{name} reply pairs, by text alone: {len(cases)} cases")
    print(
        f"  accuracy {fmean(map(is_right, cases)):.1%}  majority class {max(true_share, 1 - true_share):.1%}"
    )


def report_hostility(labeller: LocalLabeller) -> None:
    for name, replies in (("Open abuse", OPEN_ABUSE), ("Veiled put-downs", VEILED_PUT_DOWNS)):
        labels = [labeller.label(Pair("ok", reply, quoted=True)) for reply in replies]
        actions = [label.manner.action for label in labels if label and label.accepted and label.manner]
        missed = sum(action not in HOSTILE_ACTIONS for action in actions)
        print(f"{name}: {len(replies) - missed} of {len(replies)} kept out of prompts")


def report_speed(labeller: LocalLabeller, cases: Sequence[ReplyCase]) -> None:
    safety = SafetyFilter()
    pairs = [Pair(case.trigger, case.reply, confidence=0.9) for case in cases]
    kept = [pair for pair in pairs if screen(pair.trigger_text, pair.reply_text, safety) is None]
    screening = _microseconds(lambda pair: screen(pair.trigger_text, pair.reply_text, safety), pairs)
    ranking = _microseconds(lambda pair: labeller.reusability(pair.trigger_text, pair.reply_text), kept)
    labelling = _microseconds(labeller.label, kept)
    print(f"  CPU a pair: screen {screening:.0f} µs, reusability {ranking:.0f} µs, label {labelling:.0f} µs")


def _f1(act: Act, gold: Sequence[Act], answers: Sequence[Act]) -> float:
    hits = sum(truth is answer is act for truth, answer in zip(gold, answers, strict=True))
    return 2 * hits / (gold.count(act) + answers.count(act))


def _microseconds(work: Callable[[Pair], object], pairs: Sequence[Pair]) -> float:
    started = time.process_time()
    for pair in pairs:
        work(pair)
    return (time.process_time() - started) / len(pairs) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds the data sets")
    directory = parser.parse_args().data
    started = time.process_time()
    labeller = LocalLabeller.shipped()
    print(f"Labeller {labeller.version}, loaded in {(time.process_time() - started) * 1000:.0f} ms")
    report_acts(labeller.weights, directory)
    report_hostility(labeller)
    for name, corpus in (
        ("weibo-dev", read_linked(directory, "weibo-dev")),
        ("irc-dev", read_linked(directory, "irc-dev")),
        ("Held-out CPED", read_cped(directory, held_out=True)),
    ):
        cases = list(reply_cases(corpus, random.Random(0)))
        report_replies(name, labeller.weights, cases)
        report_speed(labeller, cases)


if __name__ == "__main__":
    main()
