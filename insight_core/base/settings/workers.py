"""Sweeping on several machines."""

from urllib.parse import parse_qs, urlsplit

from pydantic import Field, PositiveFloat, SecretStr, field_validator

from insight_core.base.settings.section import Section


class WorkerSettings(Section):
    broker_url: SecretStr | None = None
    shards: int = Field(4, ge=1, le=256)
    patience_seconds: PositiveFloat = 30

    @property
    def configured(self) -> bool:
        return self.broker_url is not None

    @field_validator("broker_url")
    @classmethod
    def _is_redis(cls, secret: SecretStr | None) -> SecretStr | None:
        """Celery's own errors would print a password that stands anywhere but in its place."""
        if not secret:
            return None
        try:
            url = urlsplit(secret.get_secret_value())
            is_redis = url.scheme in {"redis", "rediss"} and url.hostname and url.port != 0
        except ValueError:
            is_redis = False
        database = url.path.removeprefix("/") or "0" if is_redis else ""
        if not database.isdecimal() or url.fragment or "password" in parse_qs(url.query):
            raise ValueError("use redis://:PASSWORD@HOST:PORT/NUMBER, with the password percent-encoded")
        return secret
