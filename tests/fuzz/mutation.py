"""Changes that keep a document well-formed, so that they reach the code behind its JSON parser."""

import json
import re

AWKWARD_TEXT = [
    *("", " ", "\0", "a\0b", "\ud83d", "\udc00x", "\ufeff", "\u2028", "\x1b[2J", "\x85", "\r", "\n"),
    *("..", "../x", "a/b", "x" * 300, "𠀀" * 64, '"', "\\", "{", "["),
    *("²", "٣", "9" * 20, "9" * 5000, "-", "-0", "1e999", "NaN", "inf"),
    *("0001-01-01", "9999-12-31", "0001-01-01 00:00:00", "9999-12-31T23:59:59-23:59", "1.2.3 4:05 +9999"),
    *("[CQ:at,qq=\0]", "[CQ:reply,id=]", "[CQ:", "&#91;", "[图片", "<think>", "</think>"),
]
# JSON as text, since Python cannot write all of it.
AWKWARD_JSON = [
    *map(json.dumps, AWKWARD_TEXT),
    *("null", "true", "false", "[]", "{}", "[null]", "[[]]", "[{}]", '{"":{}}', '{"type":[]}'),
    *("0", "-1", "0.5", "NaN", "Infinity", "-Infinity", "1e999", "1e300", "1e30", "1e-320"),
    *("9" * 400, "9" * 5000),
    *(str(sign * 2**bits + step) for bits in (31, 53, 63, 64) for sign in (1, -1) for step in (-1, 0)),
    *("[" * depth + "]" * depth for depth in (90, 190, 3000)),
    *('{"a":' * depth + "1" + "}" * depth for depth in (90, 190, 3000)),
]
_HOLE = "a-hole-for-awkward-json"
_TOKEN = re.compile(rb"[\w\x80-\xff]+|.|$", re.DOTALL)


def mutate(data, random):
    """One change to a JSON document, to one line of JSON Lines, or else to one word."""
    lines = data.split(b"\n")
    number = random.randrange(len(lines))
    if random.random() < 0.85:
        if changed := _change_json(data, random):
            return changed
        if changed := _change_json(lines[number], random):
            return b"\n".join([*lines[:number], changed, *lines[number + 1 :]])
    start, end = random.choice([token.span() for token in _TOKEN.finditer(data)])
    word = random.choice(AWKWARD_TEXT).encode(errors="surrogatepass")
    return data[:start] + word + data[random.choice((start, end)) :]


def _change_json(data, random):
    try:
        root = [json.loads(data)]
        places = list(_places(root))
        parent, key = random.choice(places)
        match random.randrange(8), parent[key]:
            case 0, _ if parent is not root:
                del parent[key]
            case 1, _:
                other, other_key = random.choice(places)
                parent[key] = json.loads(json.dumps(other[other_key]))
            case 2 | 3, str(text):
                cut = random.randint(0, len(text))
                parent[key] = text[:cut] + random.choice(AWKWARD_TEXT) + text[cut:]
            case _:
                parent[key] = _HOLE
        written = json.dumps(root[0], ensure_ascii=False)
    except ValueError, RecursionError:
        return None
    return written.replace(f'"{_HOLE}"', random.choice(AWKWARD_JSON)).encode(errors="backslashreplace")


def _places(parent):
    for key in list(parent) if isinstance(parent, dict) else range(len(parent)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key])
