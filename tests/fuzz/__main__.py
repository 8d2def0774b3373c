"""Coverage-guided fuzzing with atheris: `python -m tests.fuzz [TARGET...]`. See docs/testing.md."""

import argparse
import multiprocessing
import os
import sys
import time
import traceback
from pathlib import Path
from random import Random

import atheris

from tests.fuzz.mutation import mutate

_MAX_LENGTH = 32_000
_HANG_SECONDS = 30


def fuzz(name, target, seconds, folder):
    """Goes on after a finding, and saves one input for each place that fails."""
    corpus, found, runs = folder / name, set(), 0
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    until = time.process_time() + seconds

    def try_one(data):
        nonlocal runs
        runs += 1
        try:
            target.check(data)
        except Exception as error:  # noqa: BLE001  # this is what is looked for
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
            if place not in found:
                found.add(place)
                (saved := corpus / f"finding-{place}").write_bytes(data)
                print(f"{saved}: {str(error)[:200]!a}", flush=True)
        if time.process_time() > until:
            print(f"{name}: {runs:,} inputs, {len(found)} findings", flush=True)
            os._exit(bool(found))  # libFuzzer would take any other way out for a crash

    def change(data, max_size, seed):
        random = Random(seed)
        return mutate(data, random)[:max_size] if random.random() < 0.5 else atheris.Mutate(data, max_size)

    flags = [f"-max_len={_MAX_LENGTH}", f"-timeout={_HANG_SECONDS}", f"-artifact_prefix={corpus}/finding-"]
    atheris.Setup([name, str(corpus), "-verbosity=0", *flags], try_one, custom_mutator=change)
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="by default, all")
    parser.add_argument("--seconds", type=int, default=60, help="of CPU, for each target")
    parser.add_argument("--corpus", type=Path, default=Path(".fuzz"), help="where the inputs are kept")
    options = parser.parse_args()
    with atheris.instrument_imports(include=["insight_core", "chat_runtime", "dateutil"]):
        from tests.fuzz.targets import TARGETS
    if unknown := set(options.targets) - TARGETS.keys():
        parser.error(f"no target {min(unknown)}; there are {', '.join(TARGETS)}")
    failed = False
    for name in options.targets or TARGETS:
        # libFuzzer takes over its process, so each target gets its own.
        arguments = (name, TARGETS[name], options.seconds, options.corpus)
        process = multiprocessing.get_context("fork").Process(target=fuzz, args=arguments)
        process.start()
        process.join()
        failed |= process.exitcode != 0
    sys.exit(failed)


main()
