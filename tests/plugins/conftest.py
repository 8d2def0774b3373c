import pytest
from sqlalchemy import select

from insight_core.db.schema.experiment import exposure_bubbles, exposures
from tests.processes.conftest import serve, stored  # noqa: F401


@pytest.fixture
def reported(open_workspace):
    """How each reported message came about, by its id."""

    def read():
        query = select(exposure_bubbles.c.message_id, exposures.c.delivery_source).join(exposures)
        with open_workspace().store.read() as connection:
            return dict(connection.execute(query).all())

    return read
