"""Makes any text safe to print: nothing in it acts as a control code."""

import os
import re
from collections.abc import Iterable

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _picture(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def escape_controls(text: str) -> str:
    """Control codes become their visible pictures (`␛`). Newlines and tabs stay."""
    return _CONTROL.sub(_picture, text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    """The text on one line, escaped and shortened, for a table cell or a title."""
    line = escape_controls(" ".join(text[: limit * 4].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def joined(*parts: str | None, between: str = " · ") -> str:
    """Joins the parts that are not empty."""
    return between.join(filter(None, parts))


def counted(number: int, noun: str) -> str:
    """`1 file`, `2,048 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def short_path(path: str) -> str:
    """With `~` for this machine's home."""
    home = os.path.expanduser("~").rstrip("/")
    return one_line(
        "~" + path.removeprefix(home) if home and f"{path}/".startswith(f"{home}/") else path, 4096
    )


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A question that offers the closest choice, or nothing if none is close."""
    import difflib

    near = difflib.get_close_matches(word.lower(), list(choices), 1, 0.7)
    return f"did you mean {near[0]}?" if near else ""
