"""A session's event file, and what a harness makes of its hooks.

Each line is `TIME LOG_OFFSET KIND PAYLOAD`, with newlines in the payload written as the byte 0x1e.
Unknown kinds and torn lines are passed over, so any version reads any other's file.
"""

import re
from typing import NamedTuple

from agentfactory.core.harness.schema import Harness, Meaning
from agentfactory.core.status.request import Request, read_request
from agentfactory.core.text.fields import decode, fits, text_at, value_at

HOOK = "hook:"
_LINE = re.compile(rb"^(\d{1,12}(?:\.\d+)?)\S* (\d{1,18}) (\S+) ?(.*)\n", re.M)


class Event(NamedTuple):
    at: float
    log_offset: int
    kind: str
    payload: str = ""
    position: int = 0  # where its line begins, in the bytes that were parsed


class Report(NamedTuple):
    """What the agent said of itself."""

    means: Meaning
    source: str
    prompt: str | None = None
    reply: str | None = None
    turn: str | None = None
    conversation: str | None = None
    folder: str | None = None
    file: str | None = None
    late: bool = False
    provisional: bool = False
    request: Request | None = None
    call: tuple[str, object] | None = None  # a tool's name and its arguments


def parse_events(data: bytes, skew: float = 0) -> tuple[list[Event], bytes]:
    """The whole lines, with `skew` added to their times, and what is left over."""
    end = data.rfind(b"\n") + 1
    events = [
        Event(
            float(line[1]) + skew,
            int(line[2]),
            line[3].decode(errors="replace"),
            line[4].decode(errors="replace").replace("\x1e", "\n"),
            line.start(),
        )
        for line in _LINE.finditer(data, 0, end)
    ]
    return events, data[end:]


def field_of(payload: str, path: str) -> str | None:
    return text_at(decode(payload), path)


def interpret(harness: Harness, name: str, payload: str) -> Report | None:
    """What an event means, by the first of the harness's rules that fits it."""
    rules = [rule for rule in harness.events if rule.event == name]
    body = decode(payload) if rules else None
    for rule in rules:
        if fits(body, rule.when, rule.unless):
            paths = (rule.prompt, rule.reply, rule.turn, rule.conversation, rule.folder, rule.file)
            prompt, reply, turn, conversation, folder, file = (text_at(body, path) for path in paths)
            return Report(
                rule.means,
                f"event {name}",
                prompt,
                reply,
                turn,
                conversation,
                folder,
                file,
                rule.late,
                rule.provisional,
                read_request(rule.request, body) if rule.request else None,
                (tool, value_at(body, rule.input)) if (tool := text_at(body, rule.tool)) else None,
            )
    return None


def interpret_osc(body: str) -> Report | None:
    """An OSC 7501 program status, such as `state=blocked:kind=permission`."""
    fields = dict(part.partition("=")[::2] for part in body.split(":"))
    blocked: Meaning = "permission" if fields.get("kind") == "permission" else "question"
    meanings: dict[str, Meaning] = {
        "idle": "interrupted",  # a turn that ends well says `done`
        "working": "working",
        "done": "ended",
        "error": "error",
        "blocked": blocked,
    }
    # A report with an id is about one part of the program, and is withdrawn separately.
    means = None if "id" in fields else meanings.get(fields.get("state", ""))
    return Report(means, f"OSC 7501 {fields['state']}") if means else None
