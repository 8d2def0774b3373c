import pytest


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Writes a file whose name says nothing of its format."""
    folder = tmp_path_factory.mktemp("exports")

    def save(content, name="export"):
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
