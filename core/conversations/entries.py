"""The lines of an agent's conversation file, as its harness describes them."""

import re
from datetime import datetime
from typing import NamedTuple

from agentfactory.core.harness.schema import ConversationFile, EntryKind
from agentfactory.core.text.fields import decode, fits, text_at, value_at

_MILLISECONDS_FROM = 1e11  # a later time than this is not in seconds


class Entry(NamedTuple):
    kind: EntryKind
    at: float  # on the clock of the agent's host
    text: str = ""
    folder: str | None = None


def _time(value: object) -> float | None:
    if isinstance(value, int | float) and 0 < value < _MILLISECONDS_FROM * 1000:
        return value / 1000 if value > _MILLISECONDS_FROM else value
    try:
        return datetime.fromisoformat(str(value)).timestamp()
    except (ValueError, OverflowError):
        return None


def _entry(format: ConversationFile, line: bytes) -> Entry | None:
    body = decode(line.decode(errors="replace"))
    rule = next((rule for rule in format.lines if fits(body, rule.when, rule.unless)), None)
    if rule is None or (at := _time(value_at(body, format.at))) is None:
        return None
    text = next(filter(None, (text_at(body, path) for path in rule.text)), "")
    return Entry(rule.kind, at, text, text_at(body, format.folder))


def read_entries(format: ConversationFile, data: bytes) -> tuple[list[Entry], bytes]:
    """The entries of the whole lines, and what is left over. A line that fits no rule is passed over."""
    end = data.rfind(b"\n") + 1
    return [entry for line in data[:end].split(b"\n") if line and (entry := _entry(format, line))], data[end:]


def conversation_id(format: ConversationFile, path: str, first_line: str) -> str:
    found = re.search(format.id, path) or re.search(format.id, first_line)
    return found[found.lastindex or 0] if found else ""
