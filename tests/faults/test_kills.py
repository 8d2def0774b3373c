"""`kill -9` at seeded points of import, sweep and settlement."""

import logging
import os
from collections import Counter
from random import Random

from tests.faults.child import START_UP, KillPoint
from tests.faults.deployment import LONG

log = logging.getLogger(__name__)

KILLS = 50 if LONG else 3
_KILLS_A_PHASE = 2
_LABEL_BUDGET = 9 if LONG else 5  # less than the pools need, so that the cap binds


def draw(random, steps):
    """Each stage is as likely as any other, however few steps it takes."""
    stage = random.choice(sorted(steps.keys() - {START_UP}))
    return KillPoint(stage, random.randint(1, steps[stage]), random.choice((0, random.uniform(0, 0.003))))


def test_reruns_after_kills_give_the_same_files_within_the_budget(deploy, undisturbed, both_databases):
    random = Random(f"{os.environ.get('FAULTS_SEED', '1')} {both_databases}")
    landed, missed = Counter(), 0
    assert len(undisturbed.requests) > _LABEL_BUDGET

    def kill(site, *command):
        nonlocal missed
        for _ in range(_KILLS_A_PHASE):
            point = draw(random, undisturbed.steps[command[0]])
            log.warning("%s %s", command[0], point)  # shown if the test fails
            ended = site.attempt(*command, kill=point)
            assert ended.killed_in or ended.status == 0, ended.err
            if ended.killed_in in (None, START_UP):  # a rerun may have less to do than the point asks for
                missed += 1
            else:
                landed[command[0], ended.killed_in] += 1

    while landed.total() < KILLS:
        assert missed < KILLS + 20
        site = deploy(label_budget=_LABEL_BUDGET)
        kill(site, "import", site.export)
        site.run("import", site.export)
        assert site.stored() == undisturbed.stored

        kill(site, "sweep")
        site.drain()
        assert site.files() == undisturbed.swept
        assert site.colours() == {"MATERIALIZED"}

        site.expose()
        kill(site, "settle")
        site.run("settle")
        assert site.files() == undisturbed.settled

    print(f"\n{both_databases}: {landed.total()} kills fell in the work; {missed} points were not counted")
    for (phase, stage), kills in sorted(landed.items()):
        print(f"{kills:>4} {phase:<7}{stage}")
