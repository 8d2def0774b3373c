"""Prompt templates. Each subject keeps its own in a `prompts` folder."""

import json
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template


def quoted(text: str) -> str:
    """Chat text as a JSON string, which it cannot break out of."""
    return json.dumps(text, ensure_ascii=False)


@cache
def template(package: str, name: str) -> Template:
    environment = Environment(
        loader=PackageLoader(package, "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["quoted"] = quoted
    return environment.get_template(name)
