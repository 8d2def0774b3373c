"""The tables, one module a subject. A change here needs a migration in `migrations/versions`."""

from importlib import import_module
from pkgutil import iter_modules

from insight_core.db.schema.base import metadata

# Importing a module adds its tables to `metadata`, so a new one needs no mention here.
for _subject in iter_modules(__path__):
    import_module(f"{__name__}.{_subject.name}")

__all__ = ["metadata"]
