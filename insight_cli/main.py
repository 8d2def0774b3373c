"""The entry point. It imports next to nothing, so that Ctrl-C is in hand from the start."""

import logging

from insight_cli.interruption import one_line_if_interrupted


def run() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with one_line_if_interrupted():
        from insight_cli.app import run_command

        run_command()
