"""Recall with an embedder, and with a model that rewrites questions."""

import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file
from sqlalchemy import func, select

from insight_core.db.memories import delete_memories, update_memory
from insight_core.db.schema.memory import memories
from insight_core.db.schema.recall import memory_vectors
from tests.support.mind import GROUP, Mind
from tests.support.scripted_llm import Response, completion

SUBJECTS = ["猫 宠物", "吉他 乐器", "显卡"]


def embeddings(request):
    vectors = [
        [float(any(word in text for word in each.split())) for each in SUBJECTS]
        for text in request.body["input"]
    ]
    return Response({"data": [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)][::-1]})


def sent(llm):
    return [text for request in llm.requests for text in request.body["input"]]


def count_vectors(connection):
    return connection.scalar(select(func.count()).select_from(memory_vectors))


@pytest.fixture
def embedder(llm):
    llm.script = embeddings
    return {"base_url": llm.base_url, "model": "scripted"}


def test_vectors_are_made_once_follow_the_text_and_go_with_it(both_databases, open_workspace, llm, embedder):
    with Mind(open_workspace, embedder=embedder) as mind:
        assert (mind.recall("宠物"), llm.requests) == ([], [])
        cat = mind.add("养了一只猫")
        mind.add("在学吉他", days_ago=1)
        mind.add("别处的猫", GROUP, "bob")
        assert (mind.recall("宠物"), mind.recall("显卡")) == (["养了一只猫"], [])
    assert {request.path for request in llm.requests} == {"/v1/embeddings"}
    with Mind(open_workspace, embedder=embedder) as mind:
        assert mind.recall("乐器") == ["在学吉他"]
        assert sent(llm) == ["宠物", "养了一只猫", "在学吉他", "显卡", "乐器"]
        mind.write(update_memory, replace(cat, text="换了显卡"))
        assert mind.recall("宠物") == []
        mind.write(delete_memories, memories.c.id == cat.id)
        assert mind.write(count_vectors) == 1


def test_an_event_erased_while_it_is_embedded_leaves_no_vector(both_databases, open_workspace, llm, embedder):
    with Mind(open_workspace, embedder=embedder) as mind:
        mind.add("养了一只猫")

        def erase_meanwhile(request):
            if request.body["input"] == ["养了一只猫"]:
                mind.write(delete_memories)
            return embeddings(request)

        llm.script = erase_meanwhile
        assert (mind.recall("宠物"), mind.write(count_vectors)) == ([], 0)


@pytest.mark.parametrize(
    "failure", [Response({}, 500), Response({}, 401), Response(b"<html>"), Response({"data": []})]
)
def test_a_failing_embedder_falls_back_says_so_and_is_tried_later(
    open_workspace, llm, embedder, clock, caplog, failure
):
    llm.script = lambda _: failure
    with Mind(open_workspace, embedder=embedder) as mind:
        mind.add("在学吉他")
        assert (mind.recall("吉他"), mind.recall("乐器"), len(llm.requests)) == (["在学吉他"], [], 1)
        assert "lexical only" in caplog.text
        llm.script = embeddings
        clock.now += 61
        assert mind.recall("乐器") == ["在学吉他"]


def test_the_embedder_stays_within_its_budget(open_workspace, llm, embedder):
    with Mind(open_workspace, embedder=embedder, budget={"embedding": 0}) as mind:
        mind.add("在学吉他")
        assert (mind.recall("吉他"), llm.requests) == (["在学吉他"], [])


def write_tiny_model(folder):
    """No layers, so that a text is the mean of its words. "cat" and "pet" are alike."""
    words = {
        "[UNK]": [0, 0, 0, 0],
        "[CLS]": [0, 0, 0, 0],
        "cat": [1, -1, 0, 0],
        "pet": [1, -1, 0, 0],
        "car": [0, 0, 1, -1],
    }
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[CLS]", 1]},
        "model": {
            "type": "WordLevel",
            "unk_token": "[UNK]",
            "vocab": {word: n for n, word in enumerate(words)},
        },
    }
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "num_hidden_layers": 0,
        "num_attention_heads": 1,
        "layer_norm_eps": 1e-12,
    }
    weights = {
        "word_embeddings.weight": list(words.values()),
        "position_embeddings.weight": np.zeros((128, 4)),
        "token_type_embeddings.weight": np.zeros((1, 4)),
        "LayerNorm.weight": np.ones(4),
        "LayerNorm.bias": np.zeros(4),
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "config.json").write_text(json.dumps(config))
    save_file(
        {f"embeddings.{name}": np.float32(each) for name, each in weights.items()},
        folder / "model.safetensors",
    )


def test_a_local_model_is_read_from_a_folder(open_workspace, tmp_path, caplog):
    with Mind(open_workspace, embedder={"model": str(tmp_path), "retry_seconds": 0}) as mind:
        mind.add("a cat")
        mind.add("a car", days_ago=1)
        assert mind.recall("pet") == []
        assert "Cannot load embedder.model" in caplog.text
        write_tiny_model(tmp_path)
        assert mind.recall("pet") == mind.recall("a " * 200 + "pet") == ["a cat"]


def test_only_a_missed_question_about_the_past_is_rewritten(open_workspace, llm):
    llm.script = lambda _: completion('{"keywords": ["钢琴", "吉他"]}')
    with Mind(open_workspace, llm=llm.settings) as mind:
        question = "你记得我会什么乐器吗"
        assert mind.recall(question, may_rewrite=True) == []
        mind.add("在学吉他")
        assert mind.recall(question) == mind.recall("显卡又涨价了", may_rewrite=True) == []
        assert (mind.recall("记得我的吉他吗", may_rewrite=True), llm.requests) == (["在学吉他"], [])
        assert mind.recall(question, may_rewrite=True) == ["在学吉他"]
        assert [json.loads(request.user) for request in llm.requests] == [{"message": question}]


@pytest.mark.parametrize(
    "answer", [Response({}, 500), completion("吉他"), completion('{"keywords": "吉他"}')]
)
def test_a_failed_rewriting_is_a_miss(open_workspace, llm, answer):
    llm.script = lambda _: answer
    with Mind(open_workspace, llm=llm.settings) as mind:
        mind.add("在学吉他")
        assert (mind.recall("你记得我会什么乐器吗", may_rewrite=True), len(llm.requests)) == ([], 1)
