"""Examples on real chat, and what they cost a turn: python -m bench.examples --data DIR [--homes DIR]

Each log's profile is learned with no LLM from the 20,000 rows that end 1,500 before its end, and is judged on
the next 1,000 that hold words.
"""

import argparse
import gc
import gzip
import json
import time
import tracemalloc
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from bench.measure import insight, percentile, report, scratch_home
from bench.runtime import accept_sends, instant_model
from bench.runtime_rig import against_healthz, copy_of, serving
from chat_runtime.turn.speech.borrowing import Borrowing
from insight_core.base.home import Home
from insight_core.base.safety import SafetyFilter
from insight_core.base.settings import GroupSettings
from insight_core.base.text import PLACEHOLDER, fold, squeeze
from insight_core.style.backups import read_profile
from insight_core.style.documents import PROFILES_FILE, Profile
from insight_core.style.guidance import StyleGuide
from tests.support.chatter import Row
from tests.support.scripted_onebot import message_event

LOGS = ("forum-anime", "forum-game", "g0v")
LEARNED, HELD_OUT, JUDGED = 20_000, 1500, 1000
FULL_PROFILE = 2000
CALL_EVERY = 20
TOKENIZER = "HuggingFaceTB/SmolLM3-3B"  # Llama 3's, which spends more on Chinese than Chinese models do
TOKENS_AROUND_A_MESSAGE = 4
SETTINGS = GroupSettings()


def split(log: Path) -> tuple[list[str], list[Row]]:
    """The lines to learn from, and the rows to judge on."""
    with gzip.open(log, "rt", encoding="utf-8") as file:
        lines = list(file)
    later = map(json.loads, lines[-HELD_OUT:])
    worded = [row for row in later if squeeze(PLACEHOLDER.sub("", row["plain_text"]))]
    return lines[-HELD_OUT - LEARNED : -HELD_OUT], worded[:JUDGED]


def learn(home: Home, lines: Sequence[str]) -> Profile:
    if not (history := home.root / "history.jsonl").exists():
        home.root.mkdir(parents=True, exist_ok=True)
        history.write_text("".join(lines), encoding="utf-8")
        insight(home, "import", history)
        insight(home, "sweep")
    return read_profile(next(home.data.rglob(PROFILES_FILE)))


def coverage(profile: Profile, texts: Sequence[str]) -> str:
    """People never saw the examples, so each of their lines, cut to a reply's length, is no copy."""
    guide, safety = StyleGuide(profile), SafetyFilter()
    found = [guide.look_up(text, SETTINGS, safety) for text in texts]
    alarms = sum(
        Borrowing(
            (text for pair in each.pairs for text in (pair.trigger_text, pair.reply_text)),
            texts[max(0, turn - SETTINGS.turn.context_messages) : turn + 1],
        ).found_in(texts[turn + 1][: SETTINGS.shape.max_length])
        for turn, each in enumerate(found[:-1])
    )
    used = {pair for each in found for pair in each.pairs}
    return (
        f"{sum(bool(each.pairs) for each in found) / len(found):.1%} of {len(found):,} turns get examples, "
        f"{sum(bool(each.close) for each in found) / len(found):.0%} a close one; "
        f"{len(used):,} of {len(profile.direct_pairs):,} pairs used; "
        f"{alarms / len(found):.1%} of next lines taken for copies"
    )


def look_up(profiles: Sequence[Profile], texts: Sequence[str]) -> str:
    """One full profile of all the logs' pairs, from its first lookup on, with six replies to avoid."""
    pairs = [pair for profile in profiles for pair in profile.direct_pairs][:FULL_PROFILE]
    full = profiles[0].model_copy(update={"direct_pairs": pairs})
    started = time.process_time()
    guide, safety, timings = StyleGuide(full), SafetyFilter(), []
    loading = time.process_time() - started
    for turn, text in enumerate(texts):
        started = time.process_time()
        guide.look_up(text, SETTINGS, safety, texts[max(0, turn - 6) : turn]).render()
        timings.append(1000 * (time.process_time() - started))
    tracemalloc.start()
    guide = StyleGuide(full)
    fold.cache_clear()  # which all groups share
    gc.collect()
    kilobytes = tracemalloc.get_traced_memory()[0] / 1000
    tracemalloc.stop()
    return (
        f"{len(pairs):,} pairs: median {median(timings):.3f} ms, p99 {percentile(timings, 0.99):.2f} ms "
        f"of CPU; loaded in {1000 * loading:.0f} ms, held in {kilobytes:.0f} KB"
    )


def served(learned: Home, rows: Sequence[Row]) -> None:
    """The rows arrive live at a real `insight serve`, and every twentieth calls the bot."""
    bot, group = rows[0]["bot_id"], rows[0]["group_id"]
    settings = {
        "INSIGHT_MODE": "reply",
        "INSIGHT_EXPERIMENT__CONTROL_SHARE": "0",
        "INSIGHT_GUIDANCE__DIRECT_SHARE": "0",
        "INSIGHT_TURN__BURST_SECONDS": "0",
    }
    with (
        instant_model() as llm,
        copy_of(learned) as home,
        serving(home, settings | llm.environment) as server,
    ):
        chat = {"bot_id": bot, "scope": "group", "group_id": group}
        bodies = [chat | {"user_id": row["user_id"], "text": row["plain_text"]} for row in rows]
        report("  /v1/context", against_healthz(server, bodies))
        with ThreadPoolExecutor(1) as beside, server.onebot(bot) as socket:
            beside.submit(accept_sends, socket)
            for number, row in enumerate(rows, 1):
                at = None if number % CALL_EVERY else bot
                who = {"user": row["user_id"], "name": row["sender_name"]}
                socket.send(json.dumps(message_event(row["plain_text"], bot=bot, group=group, at=at, **who)))
                deadline, asked = time.monotonic() + 2, len(llm.requests)
                while at and len(llm.requests) == asked and time.monotonic() < deadline:
                    time.sleep(0.01)
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json")).compile()
    sizes = [
        len(tokenizer.encode(request.text).ids) + TOKENS_AROUND_A_MESSAGE * len(request.body["messages"])
        for request in llm.requests
    ]
    report("  Reply prompt, tokens", f"median {median(sizes):.0f}, at most {max(sizes):.0f}, of {len(sizes)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--homes", type=Path, help="where to keep learned homes")
    chosen = parser.parse_args()
    learned_profiles, all_texts = [], []
    with scratch_home() as scratch:
        for name in LOGS:
            history_lines, judged = split(chosen.data / f"{name}.messages.jsonl.gz")
            log_home = Home((chosen.homes or scratch.root) / name)
            learned_profiles.append(learn(log_home, history_lines))
            all_texts += (judged_texts := [row["plain_text"] for row in judged])
            report(name, coverage(learned_profiles[-1], judged_texts))
            served(log_home, judged)
    report("Lookup and rendering", look_up(learned_profiles, all_texts))
