"""Prompt templates. Each subject keeps its own in a `prompts` folder."""

import json
import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

_ENCODER = json.JSONEncoder(ensure_ascii=False)
_QUOTED = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*"')


def quoted(text: str) -> str:
    """Chat text as a JSON string, which it cannot break out of."""
    return _ENCODER.encode(text)


def quotations(prompt: str) -> list[str]:
    """The texts that were `quoted` into it."""
    return [json.loads(each) for each in _QUOTED.findall(prompt)]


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
