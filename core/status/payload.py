"""The fields of a hook's payload."""

import re

import msgspec

_ESCAPES = r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."


def decode(payload: str) -> object:
    """A payload that is no JSON object is the field `text`."""
    try:
        # JavaScript writes half a surrogate pair where it cuts a text short.
        body = msgspec.json.decode(re.sub(_ESCAPES, lambda found: found[1] or "\ufffd", payload))
    except (ValueError, RecursionError):
        body = None
    return body if isinstance(body, dict) else {"text": payload}


def value_at(body: object, path: str) -> object:
    """What a dotted path such as `items.-1.text` leads to, or None."""
    if not path:
        return None
    for step in path.split("."):
        if isinstance(body, dict):
            body = body.get(step)
        elif (
            isinstance(body, list) and re.fullmatch(r"-?[0-9]+", step) and -len(body) <= int(step) < len(body)
        ):
            body = body[int(step)]
        else:
            return None
    return body


def as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def text_at(body: object, path: str) -> str | None:
    return None if (value := value_at(body, path)) is None else as_text(value)
