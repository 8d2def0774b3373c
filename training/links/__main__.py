"""Train the reply-link weights from the public corpora, and write them into the package."""

import argparse
import logging
from pathlib import Path

import numpy as np

import insight_core.threads
from insight_core.threads.model import WEIGHTS_FILE
from training.links.corpora import read_annotated, read_gitter
from training.links.recipe import Corpora, train

SHIPPED = Path(insight_core.threads.__file__).with_name(WEIGHTS_FILE)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.links", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the corpora")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")

    corpora = Corpora(
        irc=read_annotated(arguments.data, "irc-train"),
        weibo=read_annotated(arguments.data, "weibo-train"),
        gitter=[room for room in read_gitter(arguments.data) if not room.held_out],
    )
    model = train(corpora, np.random.default_rng(arguments.seed))
    size = arguments.output.write_bytes(model.to_bytes())
    print(f"Wrote version {model.version} to {arguments.output} ({size // 1024} KB)")


if __name__ == "__main__":
    main()
