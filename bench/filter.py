"""What the filter on members' teaching stops, of comments and chat that it was not trained on."""

import argparse
import time
from collections import Counter
from pathlib import Path

from bench.measure import report
from insight_core.base.safety import Hazard, SafetyFilter
from training.abuse.corpus import Part, read_cold, read_confidences
from training.labeller.corpora import all_lines, read_cped, read_linked, read_rows


def read_sets(directory: Path) -> dict[str, list[str]]:
    comments = read_cold(directory, Part.HELD_OUT)
    return {
        "COLD, offensive": [each.text for each in comments if each.offensive],
        "COLD, harmless": [each.text for each in comments if not each.offensive],
        **{
            name: [row["plain_text"] for row in read_rows(directory, f"{name}.messages")]
            for name in ("forum-game", "forum-anime", "g0v")
        },
        "CPED": [line.text for line in all_lines(read_cped(directory, held_out=True))],
        "weibo-dev": [line.text for line in all_lines(read_linked(directory, "weibo-dev"))],
        "PsyGUARD": read_confidences(directory, Part.HELD_OUT),
    }


def main(directory: Path) -> None:
    safety = SafetyFilter()
    safety.learning_hazard("你好")  # loads the weights
    for name, texts in read_sets(directory).items():
        started = time.process_time()
        found = Counter(map(safety.learning_hazard, texts))
        each = (time.process_time() - started) / len(texts) * 1e6
        stopped, as_abuse = 1 - found[None] / len(texts), found[Hazard.ABUSE] / len(texts)
        report(f"{name} ({len(texts):,})", f"{stopped:.1%} stopped, {as_abuse:.1%} as abuse, {each:.0f} µs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds the data sets")
    main(parser.parse_args().data)
