"""The database goes down under a server that is taking events, and in the middle of a sweep."""

import threading

import pytest

from tests.faults.child import KillPoint
from tests.faults.deployment import LONG, PATIENCE, label_by_words
from tests.support.scripted_onebot import wait_until


@pytest.fixture
def crash(request, both_databases):
    def crash_postgresql(site, server, meanwhile):
        postgres = request.getfixturevalue("postgres")
        postgres.control("stop", "--mode=immediate")
        try:
            wait_until(lambda: server.refused and server.health()["faults"], PATIENCE)
            meanwhile()
        finally:
            postgres.control("start")

    def crash_a_writer(site, _server, meanwhile):
        """SQLite has no server. The nearest thing is a process that dies inside a write transaction."""
        in_transaction = KillPoint("insight_core/admin/importers/importing.py", 6, 0)
        assert site.attempt("import", site.export, "--group", "8", kill=in_transaction).killed_in
        meanwhile()

    return crash_postgresql if both_databases == "postgresql" else crash_a_writer


# Dagster waits about 20 seconds for its database before it gives up.
@pytest.mark.parametrize("outage", ["brief", "outlasting the sweep"] if LONG else ["brief"])
def test_nothing_acknowledged_is_lost_and_both_recover(deploy, crash, undisturbed, llm, outage):
    site, down = deploy(), threading.Event()
    site.run("import", site.export)

    def answer_once_it_is_down(request):
        if len(llm.requests) > 1:
            down.wait(PATIENCE)
        return label_by_words(request)

    def let_the_sweep_go_on():
        down.set()
        sweep.process.join(0.5 if outage == "brief" else PATIENCE)

    llm.script = answer_once_it_is_down
    with site.serving() as server:
        with server.under_load():
            sweep = site.start("sweep")
            wait_until(lambda: len(llm.requests) > 1, PATIENCE)
            crash(site, server, let_the_sweep_go_on)
            server.wait_for_more()
        server.assert_nothing_lost(site)
    if (ended := sweep.wait()).status:
        ended.assert_failed_clearly("Cannot use")

    site.drain()
    assert site.files() == undisturbed.swept
    assert site.colours() == {"MATERIALIZED"}
