"""Dagster's own command, which Ctrl-C ends as it ends ours."""

import runpy

from insight_cli.interruption import one_line_if_interrupted

if __name__ == "__main__":
    with one_line_if_interrupted():
        runpy.run_module("dagster", run_name="__main__", alter_sys=True)
