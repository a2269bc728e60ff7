"""A session's conversation as a list of messages."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from agentfactory.core.conversations.entries import Entry
from agentfactory.core.conversations.exchange import without_reminders
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.history.calls import describe
from agentfactory.core.history.reader import History
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.model.session import timestamp


class Message(Struct, frozen=True):
    """A tool's `text` says what was called on its first line, and has an edit's diff after that."""

    role: Literal["user", "assistant", "tool"]
    text: str
    at: float  # seconds since the epoch, on this machine's clock

    def to_json(self) -> dict[str, Any]:
        return {"role": self.role, "text": self.text, "at": timestamp(self.at)}


def as_typed(prompt: str) -> str:
    """Less what an agent adds to it, such as the tag around a long paste."""
    return re.sub(r"</?pasted_content\b[^<>]*>\n?", "", without_reminders(prompt))


def messages_of(entries: Iterable[Entry]) -> Iterator[Message]:
    for entry in entries:
        if entry.kind == "prompt":
            yield Message("user", as_typed(entry.text), entry.at)
        elif entry.kind in ("reply", "tool") and entry.text.strip():
            yield Message("assistant", entry.text, entry.at)
        yield from (Message("tool", describe(call), entry.at) for call in entry.calls)


def open_history(handle: SessionHandle) -> History:
    if not handle.harness.has_history:
        raise AfError(f"{handle.record.name} keeps no conversation that af can read; see af logs {handle.id}")
    return History(handle)


async def history(engine: Engine, session: str, *, last: int | None = None) -> list[Message]:
    """All that was said in a session, oldest first, or its `last` messages. Earlier conversations are included."""
    if last is not None and last < 1:
        raise UsageError("the number of messages must be at least 1")
    reader = open_history(await find(engine, session))
    await reader.read_until(lambda entries: last and len(list(messages_of(entries))) >= last)
    if reader.note:
        engine.warnings.add(reader.note)
    found = list(messages_of(reader.entries))
    return found[-last:] if last else found
