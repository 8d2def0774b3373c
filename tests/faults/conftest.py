import sys
from contextlib import ExitStack, closing
from itertools import count
from types import SimpleNamespace

import pytest

from tests.support.scripted_llm import ScriptedLlm

if sys.platform == "linux":
    from tests.faults.deployment import Deployment, label_by_words, write_history
else:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    return write_history(tmp_path_factory.mktemp("history"))


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory, export):
    """What a run with no fault leaves, on SQLite: PostgreSQL has to give the very same bytes."""
    root = tmp_path_factory.mktemp("undisturbed")
    with ScriptedLlm(label_by_words) as llm, closing(Deployment(root, None, llm, export)) as site:
        steps = {"import": site.run("import", export).steps, "sweep": site.run("sweep").steps}
        site.drain()
        swept = site.files()
        site.expose()
        steps["settle"] = site.run("settle").steps
        assert b'"state":"tripped"' in site.files()["groups/10001/1/verdict.json"]
        assert all(swept[f"groups/10001/{group}/examples.jsonl"] for group in "123")
        return SimpleNamespace(
            steps=steps, swept=swept, settled=site.files(), stored=site.stored(), requests=llm.requests
        )


@pytest.fixture
def deploy(request, both_databases, tmp_path, llm, export):
    """Makes a new home, with a database of its own."""
    llm.script, numbers = label_by_words, count()
    with ExitStack() as made:

        def make(root=None, url=None, **options):
            if both_databases == "postgresql":
                url = url or request.getfixturevalue("postgres").new_database()
            site = Deployment(root or tmp_path / f"site{next(numbers)}", url, llm, export, **options)
            return made.enter_context(closing(site))

        yield make
