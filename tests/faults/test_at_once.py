"""Two sweeps and a backfill on one home at the same time."""

import threading
from collections import Counter

import pytest

from tests.faults.deployment import LONG, PATIENCE, label_by_words
from tests.support.scripted_onebot import wait_until


@pytest.mark.parametrize("label_budget", [5, 600] if LONG else [5])
def test_two_sweeps_and_a_backfill_pay_once_and_give_the_same_files(deploy, undisturbed, llm, label_budget):
    site, both_asked = deploy(label_budget=label_budget), threading.Barrier(3)
    site.settings["LLM__CONCURRENCY"] = 1  # or the first sweep would take every group
    site.run("import", site.export)
    backfilling = threading.Event()

    def hold_the_first_two(request):
        """A sweep sends one request until it has an answer, so these come from both."""
        if not backfilling.is_set():
            both_asked.wait(PATIENCE)
            backfilling.wait(PATIENCE)
        return label_by_words(request)

    llm.script = hold_the_first_two
    sweeps = [site.start("sweep") for _ in range(2)]
    both_asked.wait(PATIENCE)
    backfill = site.start("backfill")
    wait_until(lambda: site.files(), PATIENCE)  # it is writing, and the sweeps go on beside it
    backfilling.set()
    for running in (*sweeps, backfill):
        ended = running.wait()
        assert ended.status == 0, ended.err
    site.drain()

    # A backfill reports every asset, so it also writes evaluations, and verdicts of no exposure.
    only_backfilled = ("verdict.json", "evaluation.json")
    assert {
        name: content for name, content in site.files().items() if not name.endswith(only_backfilled)
    } == undisturbed.swept
    assert site.colours() == {"MATERIALIZED"}
    assert paid_for(llm.requests) == paid_for(undisturbed.requests)


def paid_for(requests):
    return Counter((item["trigger"], item["reply"]) for request in requests for item in request.items)
