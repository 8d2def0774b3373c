"""The prompts against a real model, through the real server and sweep.

python -m bench.real_model --url http://127.0.0.1:8000/v1 --data DIR --keep DIR [--checkout DIR] [TRIAL ...]
"""

import argparse
import json
from pathlib import Path

from bench.measure import scratch_home
from bench.real_model import decisions, labels, replies
from bench.real_model.rig import FIRST_ROW, Rig
from bench.real_model.tap import tapping

TRIALS = {"replies": replies, "decisions": decisions, "labels": labels}

parser = argparse.ArgumentParser(prog="python -m bench.real_model", description=__doc__)
parser.add_argument("trials", nargs="*", choices=TRIALS, help="default: all")
parser.add_argument("--url", required=True, help="the model's endpoint")
parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
parser.add_argument("--keep", type=Path, required=True, help="a trial with a transcript here is only scored")
parser.add_argument("--checkout", type=Path, default=Path(__file__).parents[2], help="the code to measure")
parser.add_argument("--part", choices=FIRST_ROW, default="test", help="write prompts against dev")
parser.add_argument("--count", type=int, help="turns or pairs in each trial")
chosen = parser.parse_args()

chosen.keep.mkdir(parents=True, exist_ok=True)
for name in chosen.trials or TRIALS:
    trial, transcript = TRIALS[name], chosen.keep / f"{name}.jsonl"
    if not transcript.exists():
        partial = transcript.with_suffix(".partial")
        with scratch_home() as home, tapping(chosen.url) as tap, partial.open("w", encoding="utf-8") as file:
            rig = Rig(chosen.checkout.resolve(), chosen.data, chosen.part, home, tap)
            for row in trial.run(rig, chosen.count or trial.COUNT):
                print(json.dumps(row, ensure_ascii=False), file=file, flush=True)
        partial.rename(transcript)
    trial.summarize(list(map(json.loads, transcript.read_bytes().splitlines())))
