"""How often the breaker trips on simulated deployments: `python -m bench.breaker [RUNS]`."""

import sys

from tests.support.breaker_trials import SCENARIOS, simulate


def main(runs: int = 1000) -> None:
    for baseline, injected in SCENARIOS:
        trips = simulate(baseline, injected, runs)
        share = f"{len(trips) / runs:.1%} of {runs} runs trip"
        median = f", half of them by turn {trips[len(trips) // 2]:,}" if trips else ""
        print(
            f"{baseline:.0%} to {injected:.0%}: {share}{median}",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
