"""The lines of an agent's conversation file, as its harness describes them."""

import re
from datetime import datetime
from typing import NamedTuple

from agentfactory.core.harness.schema import ConversationFile, EntryKind, ToolCalls
from agentfactory.core.text.fields import decode_object, fits, text_at, value_at

_MILLISECONDS_FROM = 1e11  # a later time than this is not in seconds


class Call(NamedTuple):
    """One use of a tool."""

    name: str
    input: object


class Entry(NamedTuple):
    kind: EntryKind
    at: float  # on the clock of the agent's host
    text: str = ""
    folder: str | None = None
    calls: tuple[Call, ...] = ()
    key: str | None = None  # a later entry with the same key replaces this one
    written_at: float = 0  # the time on the host's clock, once `at` has been moved to this machine's


def parse_time(value: object) -> float | None:
    if isinstance(value, int | float) and 0 < value < _MILLISECONDS_FROM * 1000:
        return value / 1000 if value > _MILLISECONDS_FROM else value
    try:
        return datetime.fromisoformat(str(value)).timestamp()
    except (ValueError, OverflowError):
        return None


def _calls(fields: ToolCalls, body: object) -> tuple[Call, ...]:
    found = value_at(body, fields.each)
    return tuple(
        Call(name, value_at(each, fields.input) if fields.input else each)
        for each in (found if isinstance(found, list) else [found])
        if (name := text_at(each, fields.name))
    )


def _entry(format: ConversationFile, body: object) -> Entry | None:
    rule = next((rule for rule in format.lines if fits(body, rule.when, rule.unless)), None)
    if rule is None or (at := parse_time(value_at(body, format.at))) is None:
        return None
    text = next(filter(None, (text_at(body, path) for path in rule.text)), "")
    calls = _calls(format.calls, body) if format.calls and rule.kind == "tool" else ()
    return Entry(rule.kind, at, text, text_at(body, format.folder), calls, text_at(body, format.key))


def read_lines(format: ConversationFile, data: bytes) -> tuple[list[Entry], int]:
    """The entries of these whole lines, and how many lines were damaged. One that fits no rule is passed over."""
    bodies = [decode_object(line.decode(errors="replace")) for line in data.split(b"\n") if line.strip()]
    return [entry for body in bodies if body and (entry := _entry(format, body))], bodies.count(None)


def read_entries(format: ConversationFile, data: bytes) -> tuple[list[Entry], bytes]:
    """The entries of the lines that are whole, and what is left over."""
    end = data.rfind(b"\n") + 1
    return read_lines(format, data[:end])[0], data[end:]


def conversation_id(format: ConversationFile, path: str, first_line: str) -> str:
    found = re.search(format.id, path) or re.search(format.id, first_line)
    return found[found.lastindex or 0] if found else ""
