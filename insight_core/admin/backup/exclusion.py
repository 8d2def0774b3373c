"""Having a home and its store to oneself."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from insight_core.admin.backup.staging import clear_staging
from insight_core.base.errors import InputError
from insight_core.base.home import ERASURE_LOCK, OPENING_LOCK, Home
from insight_core.base.settings import load_settings
from insight_core.db import Store
from insight_core.db.database import DamagedStoreError
from insight_core.workspace import Workspace, store_url


@contextmanager
def sole_use(home: Home, action: str) -> Iterator[Workspace]:
    """Refuses while anything else uses them, and newcomers wait. The store may be missing or damaged."""
    with home.alone(action), home.lock(OPENING_LOCK):
        settings = load_settings(home)
        with Workspace(home, settings, Store(store_url(home, settings))) as workspace:
            with suppress(DamagedStoreError):  # then nothing can be using it
                if workspace.store.exists() and workspace.store.is_open_elsewhere():
                    raise InputError(f"Another program has {workspace.store} open. Stop it, then {action}.")
            with home.lock(ERASURE_LOCK):
                clear_staging(home)
                yield workspace
