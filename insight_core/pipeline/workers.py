"""What the machines of one deployment must have in common."""

from importlib.util import find_spec

from insight_core.base.errors import SettingsError
from insight_core.base.files import digest
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.workspace import store_url


def broker_url(home: Home, settings: Settings) -> str:
    """Raises unless this machine is set up for workers."""
    if settings.workers.broker_url is None:
        raise SettingsError(f"Set workers.broker_url in {home.settings_file} to a Redis server.")
    if store_url(home, settings).get_backend_name() == "sqlite":
        raise SettingsError(
            "Machines cannot share SQLite. Set database_url to PostgreSQL, or unset workers.broker_url."
        )
    if not all(map(find_spec, ["dagster_celery", "redis"])):
        raise SettingsError('workers.broker_url needs the extra `celery`: pip install ".[celery]"')
    return settings.workers.broker_url.get_secret_value()


def common_ground(home: Home, settings: Settings) -> dict[str, str]:
    """Digests of what a machine could have its own value of, by the name that an error gives it."""
    values = {
        "INSIGHT_HOME": home.root,
        "llm.model": [(use, each.model, each.prices) for use, each in settings.llm.endpoints.items()],
        "budget": settings.budget.model_dump_json(),
        "timezone": settings.timezone,
        "blocklist": settings.blocklist,
    }
    return {name: digest(str(value).encode()) for name, value in values.items()}
