import pytest

from insight_core.base.errors import DamagedFileError, NotFoundError
from insight_core.base.files import write_if_changed
from insight_core.base.materialized import Watched, read_document
from insight_core.style.documents import Rhythm


@pytest.fixture
def path(tmp_path):
    return tmp_path / "group" / "rhythm.json"


def save(path, multi):
    return write_if_changed(path, Rhythm(single=0, multi=multi).model_dump_json().encode())


def load(path):
    return read_document(path, Rhythm).multi


def test_only_a_change_is_written(path):
    assert [save(path, 1), save(path, 1), save(path, 2)] == [True, False, True]
    assert list(path.parent.iterdir()) == [path]


def test_errors_name_the_file(path):
    with pytest.raises(NotFoundError, match=path.name):
        load(path)
    write_if_changed(path, b"\xff{")
    with pytest.raises(DamagedFileError, match=path.name):
        load(path)


@pytest.mark.parametrize("spoil", [lambda path: path.unlink(), lambda path: path.write_text("{")])
def test_the_last_good_copy_stays_until_there_is_a_better_one(path, spoil, caplog):
    watched = Watched(path, load, check_every=0)
    assert watched.get() is None
    save(path, 1)
    assert watched.get() == 1
    spoil(path)
    assert [watched.get(), watched.get()] == [1, 1]
    assert path.name in watched.problem
    assert caplog.text.count("Keeping the last good copy") == 1
    save(path, 2)
    assert (watched.get(), watched.problem) == (2, None)


def test_a_busy_file_is_tried_again(path):
    refusals = [PermissionError("in use")]

    def load_when_free(path):
        if refusals:
            raise refusals.pop()
        return load(path)

    save(path, 1)
    watched = Watched(path, load_when_free, check_every=0)
    assert [watched.get(), watched.get()] == [None, 1]
