"""The fuzzer's targets under a few seeded mutations, and every input that once broke one."""

import gc
import json
import os
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from insight_core.base.errors import InputError, Unanswered, Unavailable
from insight_core.db.usage import usage_since
from tests.fuzz.mutation import mutate
from tests.fuzz.targets import TARGETS
from tests.support.chat import exchanges, store, sweep
from tests.support.scripted_llm import Response, accept_all


def changed(name, old, new, seed=0):
    data = TARGETS[name].seeds[seed]
    assert old.encode() in data
    return name, data.replace(old.encode(), new.encode())


# What the parser now makes of each: its own error, or a result.
FOUND = {
    "a chunk's name is too long": (*changed("qq-json", "chunk.jsonl", "c" * 5000, -1), InputError),
    "an id is too long for a folder": (*changed("events", "20001", json.dumps("𠀀" * 64)), InputError),
    "tokens overflow": (*changed("completion", ": 9", f": {2**64}"), (None, "好")),
    "NUL in an answer": (*changed("completion", "好", r"a\u0000b"), None),
    "Retry-After overflows": (*changed("refusal", "2026", "9" * 20, 1), Unavailable),
    "a coordinate overflows": (*changed("embeddings", "0.5", "1e300"), Unanswered),
    "a vector's length overflows": (*changed("embeddings", "0.5", "1e20"), Unanswered),
    "NUL in a keyword": (*changed("rewrite", "exam", r"ex\u0000am"), "考试 exam"),
    "a model loops": ("reply", b"(image:" * 500_000, None),
}


@st.composite
def mutated(draw, name):
    data, random = draw(st.sampled_from(TARGETS[name].seeds)), draw(st.randoms(use_true_random=True))
    for _ in range(draw(st.integers(1, 3))):
        data = mutate(data, random)
    return data


def assert_learnable(workspace):
    assert sweep(workspace)[0].failures == {}


@pytest.mark.parametrize("name", sorted(TARGETS.keys() - {"refusal"}))
def test_the_seeds_are_valid(name):
    for seed in TARGETS[name].seeds:
        found = TARGETS[name].check(seed)
        assert found
        assert not isinstance(found, Exception)
        assert "BadLine" not in repr(found)


@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=60)
@given(data=st.data())
def test_a_parser_gives_a_storable_result_or_its_own_error(name, data):
    TARGETS[name].check(data.draw(mutated(name)))


def test_both_databases_take_what_the_parsers_let_through(both_databases, open_workspace):
    workspace = open_workspace()

    @settings(max_examples=100)
    @given(name=st.sampled_from([name for name in TARGETS if TARGETS[name].keep]), data=st.data())
    def keep(name, data):
        TARGETS[name].check(data.draw(mutated(name)), workspace)

    keep()
    for name, data, _ in FOUND.values():
        TARGETS[name].check(data, workspace)
    assert_learnable(workspace)


@pytest.mark.parametrize(("name", "data", "expected"), FOUND.values(), ids=FOUND)
def test_what_fuzzing_found(name, data, expected):
    found = TARGETS[name].check(data)
    if expected is None:
        assert not isinstance(found, Exception)
    else:
        assert expected in (found, type(found))


def test_a_refused_document_leaves_no_memory_held():
    tracemalloc.start()
    try:
        for _ in range(20):
            TARGETS["qq-json"].check(b'{"messages":' + b"[" * 3000)
        gc.collect()
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 1_000_000


def test_labels_with_a_nonsensical_bill_are_kept_at_the_reserved_price(both_databases, open_workspace, llm):
    llm.script = lambda request: Response(accept_all(request).body | {"usage": {"prompt_tokens": 10**30}})
    workspace = open_workspace(llm=llm.settings, budget={"prices": {"input": 1, "output": 1}})
    store(workspace, exchanges(8))
    assert_learnable(workspace)
    with workspace.store.read() as connection:
        (line,) = usage_since(connection, workspace.today())
    (request,) = llm.requests
    reserved = len((request.system + request.user).encode()) + 64
    assert line.amounts.prompt_tokens == reserved
    assert line.amounts.cost > llm.requests[0].body["max_tokens"]


if corpus := os.environ.get("FUZZ_CORPUS"):

    @pytest.mark.parametrize("name", [name for name in TARGETS if TARGETS[name].keep])
    def test_both_databases_take_the_fuzzers_corpus(both_databases, open_workspace, name):
        workspace, inputs = open_workspace(), sorted((Path(corpus) / name).glob("*"))
        if not inputs:
            pytest.skip("this target has not been fuzzed")
        for path in inputs:
            print(path)
            TARGETS[name].check(path.read_bytes(), workspace)
        assert_learnable(workspace)
