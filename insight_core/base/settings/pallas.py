"""Settings for following a Pallas-Bot deployment."""

from pydantic import SecretStr

from insight_core.base.settings.section import Section


class PallasSettings(Section):
    database_url: SecretStr | None = None
