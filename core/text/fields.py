"""The fields of a JSON object that an agent wrote, such as a hook's payload."""

import re
from collections.abc import Mapping

import msgspec

_ESCAPES = r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f].."


def decode_object(text: str) -> dict[str, object] | None:
    try:
        if "\\ud" in text or "\\uD" in text:
            # JavaScript writes half a surrogate pair where it cuts a text short.
            text = re.sub(_ESCAPES, lambda found: found[1] or "\ufffd", text)
        body = msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def decode(payload: str) -> object:
    """A payload that is no JSON object is the field `text`."""
    return {"text": payload} if (body := decode_object(payload)) is None else body


def value_at(body: object, path: str) -> object:
    """What a dotted path such as `items.-1.text` leads to, or None. A `*` joins the texts of a list's items."""
    if not path:
        return None
    steps = path.split(".")
    for index, step in enumerate(steps):
        if isinstance(body, dict):
            body = body.get(step)
        elif isinstance(body, list) and step == "*":
            rest = ".".join(steps[index + 1 :])
            found = [value_at(item, rest) if rest else item for item in body]
            return "\n".join(as_text(each) for each in found if each is not None) or None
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


def fits(body: object, when: Mapping[str, str], unless: Mapping[str, str]) -> bool:
    """Whether the fields match every regex of `when`, and none of `unless`."""
    return all(re.search(regex, text_at(body, path) or "") for path, regex in when.items()) and not any(
        re.search(regex, text_at(body, path) or "") for path, regex in unless.items()
    )
