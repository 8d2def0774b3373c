"""The doctor's test of each model."""

import asyncio
from collections.abc import Iterator

from insight_cli.doctor.findings import Finding
from insight_cli.output import err
from insight_core.base.errors import BudgetSpent, Denied, LlmError, StoreError, Unavailable
from insight_core.base.home import Home
from insight_core.base.settings import Settings
from insight_core.base.settings.llm import Endpoint
from insight_core.llm.probe import probe, to_probe
from insight_core.workspace import Workspace


def check_models(home: Home, settings: Settings, *, ask: bool) -> Iterator[Finding]:
    if not settings.llm.configured:
        detail = "No model is set up: it learns, but cannot reply."
        yield Finding("model", "warning", detail, "Run `insight init`.")
    elif not ask:
        yield Finding("model", "skipped", "No request was sent.")
    else:
        err.print(
            "Spending one small LLM request on each model, or a few to find its form. --no-llm skips it."
        )
        yield from (_tested(home, settings, endpoint) for endpoint in to_probe(settings.llm))


def _tested(home: Home, settings: Settings, endpoint: Endpoint) -> Finding:
    check = endpoint.section.replace("llm", "model").replace(".", ":")
    try:
        with Workspace.open(home, settings) as workspace:
            found = asyncio.run(probe(workspace.gate(), settings.owner, endpoint))
    except BudgetSpent as error:
        return Finding(check, "skipped", f"It was not tested: {error}.")
    except LlmError as error:
        return Finding(check, "failure", f"The test request failed: {error}.", _advice(error, endpoint))
    except StoreError, OSError:  # the health rules name the cause
        return Finding(check, "skipped", "It needs the database, which counts the request.")
    detail = " ".join(
        [f"A test request was spent, and {endpoint.model} answered.", *found.needs, *found.warnings]
    )
    if found.warnings:
        return Finding(check, "warning", detail, f"If that matters, set another {endpoint.section}.model.")
    return Finding(check, "ok", detail)


def _advice(error: LlmError, endpoint: Endpoint) -> str:
    if isinstance(error, Denied):
        return f"Correct that in [{endpoint.section}], or with your provider."
    if isinstance(error, Unavailable):
        return (
            f"Check that {endpoint.host_section}.base_url is right and its server is up, and try again. "
            f"For a slow model, raise {endpoint.section}.timeout_seconds."
        )
    return f"Put what the provider asks for in {endpoint.section}.extra_body, or choose another model."
