"""Reads a session's conversation from its end backwards, so that the cost follows how much is looked at."""

from collections.abc import Callable
from functools import partial

import anyio

from agentfactory.core.conversations.entries import Call, Entry, read_lines
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.harness.schema import Harness
from agentfactory.core.hosts.base import Probe
from agentfactory.core.status.events import HOOK, interpret, parse_events
from agentfactory.core.text.display import counted

_FIRST_BLOCK, _LARGEST_BLOCK = 256 << 10, 8 << 20
Parser = Callable[[bytes], tuple[list[Entry], int]]


def read_reported(harness: Harness, data: bytes) -> tuple[list[Entry], int]:
    """What an agent's hooks have said, for one that keeps no file which af can read."""
    entries = []
    for event in parse_events(data)[0]:
        if report := event.kind.startswith(HOOK) and interpret(
            harness, event.kind.removeprefix(HOOK), event.payload
        ):
            if report.prompt:
                entries.append(Entry("prompt", event.at, report.prompt))
            if report.call:
                entries.append(Entry("tool", event.at, calls=(Call(*report.call),)))
            if report.reply and report.means in ("ended", "note"):
                entries.append(Entry("reply", event.at, report.reply))
            if report.means in ("interrupted", "error", "limit") or (
                report.means == "ended" and not report.provisional
            ):
                entries.append(Entry(report.means, event.at, report.reply or ""))
    return entries, 0


def parser_for(harness: Harness) -> Parser:
    """Reads the files that `SessionHandle.conversation_files` names."""
    return (
        partial(read_lines, harness.conversation) if harness.conversation else partial(read_reported, harness)
    )


class _File:
    """The stretch of one file that has been read, which begins and ends between two lines."""

    def __init__(self, handle: SessionHandle, path: str, parse: Parser, end: int | None = None) -> None:
        self._host, self.path, self._parse = handle.host, path, parse
        self.end = end  # of a file that the session has from a fork; what comes later is another's
        self.start = self.size = 0
        self.damaged, self.skew = 0, 0.0
        self._head = self._tail = b""  # the parts of lines that lie across the two ends
        self._block = _FIRST_BLOCK

    def _entries(self, data: bytes) -> list[Entry]:
        entries, damaged = self._parse(data)
        self.damaged += damaged
        return [each._replace(at=each.at + self.skew, written_at=each.at) for each in entries]

    def _without_head(self, data: bytes) -> bytes:
        cut = (data.find(b"\n") + 1 or len(data)) if self.start else 0
        self._head = data[:cut]
        return data[cut:]

    def _without_tail(self, data: bytes) -> bytes:
        cut = data.rfind(b"\n") + 1
        self._tail = data[cut:]
        return data[:cut]

    async def open(self) -> list[Entry]:
        if self.end is not None:
            self.start = self.size = self.end
            self.skew = (await self._host.read([])).skew
            return await self.older()
        found = await self._host.read([Probe(self.path, 0, self._block)])
        if not (chunk := found.chunks.get(self.path)):
            return []
        self.start, self.size, self.skew = chunk.size - len(chunk.data), chunk.size, found.skew
        return self._entries(self._without_head(self._without_tail(chunk.data)))

    async def older(self) -> list[Entry]:
        self._block = min(self._block * 4, _LARGEST_BLOCK)
        start = max(0, self.start - self._block)
        reply = await runner.query(
            self._host, "history/read_range", path=self.path, start=start, length=self.start - start
        )
        data = self._without_tail(reply.body) if self.start == self.end else reply.body + self._head
        self.start = start
        return self._entries(self._without_head(data))

    async def newer(self, wait: float) -> list[Entry]:
        if self.end is not None:
            await anyio.sleep(wait)
            return []
        found = await self._host.read([Probe(self.path, self.size, urgent=True)], wait=wait)
        if not (chunk := found.chunks.get(self.path)):
            return []
        has_grown, self.size = chunk.size > self.size, chunk.size
        return self._entries(self._without_tail(self._tail + chunk.data)) if has_grown else []


class History:
    """`entries` is the part of the conversation that has been read, oldest first, on this machine's clock."""

    def __init__(self, handle: SessionHandle) -> None:
        self.handle = handle
        self.entries: list[Entry] = []
        self._files: list[_File] = []  # those that have been opened, oldest first
        self._unopened = list(handle.conversation_files)
        self._tried_events = False

    @property
    def is_complete(self) -> bool:
        has_more_files = self._unopened or not (self.entries or self._tried_events)
        return not (has_more_files or (self._files and self._files[0].start))

    @property
    def note(self) -> str:
        """What could not be read, if anything."""
        if damaged := sum(each.damaged for each in self._files):
            return f"{counted(damaged, 'damaged line')} of the conversation could not be read"
        is_unknown = (
            self._tried_events
            and self.handle.harness.conversation
            and any(each.size for each in self._files[1:])
        )
        return "af does not know the format of the conversation's file" if is_unknown else ""

    def _file(self, path: str) -> _File:
        parse = parser_for(self.handle.harness)
        return _File(self.handle, path, parse, self.handle.conversation_files.get(path))

    def _keep(self, entries: list[Entry]) -> None:
        """Of the entries with one key, the last counts, in the place of the first."""
        self.entries = list({each.key or index: each for index, each in enumerate(entries)}.values())

    async def read_older(self) -> None:
        """One more block, of a size that grows each time."""
        if self._files and self._files[0].start:
            older = await self._files[0].older()
        elif self.is_complete:
            return
        else:
            self._tried_events = not self._unopened
            events = _File(
                self.handle,
                f"{self.handle.session_folder}/events",
                partial(read_reported, self.handle.harness),
            )
            self._files.insert(0, self._file(self._unopened.pop()) if self._unopened else events)
            older = await self._files[0].open()
        self._keep(older + self.entries)

    async def read_until(self, enough: Callable[[list[Entry]], object]) -> None:
        while not (self.is_complete or (self._files and enough(self.entries))):
            await self.read_older()

    async def read_newer(self, wait: float) -> None:
        """Waits up to this long for more. It follows the session to a new file, as of its last refresh."""
        path = self.handle.state.conversation.path
        if path and self.handle.harness.conversation and all(each.path != path for each in self._files):
            fresh = self._file(path)
            newer = await fresh.open()
            while fresh.start:
                newer = await fresh.older() + newer
            # Until there was a file, the hooks' reports stood in for it. A file that has moved begins again.
            older = [
                each
                for each in self.entries
                if not self._tried_events and (not newer or each.at < newer[0].at)
            ]
            self._files = [fresh] if self._tried_events else [*self._files, fresh]
            self._tried_events = False
            self._keep(older + newer)
        elif newer := await self._files[0 if self._tried_events else -1].newer(wait):
            self._keep(self.entries + newer)
