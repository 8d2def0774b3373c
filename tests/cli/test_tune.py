from tests.support.chat import raw_message, write_jsonl
from tests.support.slow_group import slow_group


def test_threads_uses_the_weights_that_tune_adopts(insight, tmp_path):
    def log(name, messages, *, quotes):
        seen = (
            raw_message(
                each.text,
                user=f"2{each.user_id:0>4}",
                at=each.time - 1_790_000_000,
                id=each.seq,
                quote=each.quoted_seq if quotes else None,
            )
            for each in messages
        )
        return write_jsonl(tmp_path / name, seen)

    def found():
        rows = insight("threads", unquoted, "--json").rows
        return sum(row["parent_id"] == str(each.quoted_seq) for row, each in zip(rows, later, strict=True))

    later = slow_group(1, rounds=25)
    unquoted = log("later.jsonl", later, quotes=False)
    before = found()
    insight("import", log("history.jsonl", slow_group(0, rounds=200), quotes=True))
    (tuning,) = insight("tune", "--json").rows
    assert tuning["adopted"]
    assert tuning["tuned_accuracy"] > tuning["shipped_accuracy"]
    assert found() > before + 15
