"""Brings the usage cache up to date with what one host's files have gained."""

import re
import zlib
from collections.abc import Iterator

import anyio
import msgspec

from agentfactory.core.conversations.entries import parse_time
from agentfactory.core.conversations.figures import Request, read_spending
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.harness.schema import Harness
from agentfactory.core.history.indexing import index_key, new_lines
from agentfactory.core.hosts.base import Probe
from agentfactory.core.status.events import HOOK, parse_events
from agentfactory.core.store.usage_index import File, Known, UsageIndex
from agentfactory.core.text.fields import decode_object, value_at


def _in_events(harness: Harness, data: bytes) -> Iterator[Request | float | None]:
    for event in parse_events(data)[0]:
        rules = [rule for rule in harness.usage.requests if rule.event and HOOK + rule.event == event.kind]
        yield read_spending(rules, decode_object(event.payload), event.at)


def _in_conversation(harness: Harness, data: bytes) -> Iterator[Request | float | None]:
    assert harness.conversation
    for line in data.decode(errors="replace").split("\n"):
        if rules := [rule for rule in harness.usage.requests if not rule.event and rule.has in line]:
            body = decode_object(line)
            yield read_spending(rules, body, parse_time(value_at(body, harness.conversation.at)))


def parse(harness: Harness, data: bytes, events: bool = False) -> tuple[list[Request], float | None]:
    """The requests in these lines, and the conversation's total cost if that comes after them."""
    requests, total_cost = {}, None
    for found in (_in_events if events else _in_conversation)(harness, data):
        if isinstance(found, Request):
            requests[found.id], total_cost = found, None
        elif found:
            total_cost = found
    return list(requests.values()), total_cost


class Collector:
    def __init__(self, index: UsageIndex, host_sessions: HostSessions) -> None:
        self._index, self._host_sessions, self._host = index, host_sessions, host_sessions.host
        self._harnesses = {
            index_key(host_sessions, each): harness
            for each in host_sessions.records
            if (harness := host_sessions.harness(each)).usage.requests
        }
        self._prefix = index_key(host_sessions, "")
        self._records = {self._prefix + each: record for each, record in host_sessions.records.items()}

    def _events_path(self, key: str) -> str:
        return f"{self._host_sessions.session_folder(key.removeprefix(self._prefix))}/events"

    def _own_files(self, key: str) -> list[File]:
        harness, file = self._harnesses[key], self._records[key].state.conversation
        paths = [self._events_path(key)] if any(rule.event for rule in harness.usage.requests) else []
        if harness.conversation and not all(rule.event for rule in harness.usage.requests):
            paths += [*file.earlier, file.path]
        return [File(key, path, path) for path in paths if path]

    async def _runs(self, keys: list[str]) -> dict[str, str]:
        """When each was started and ended, from its events. Its state knows only the latest run."""
        ids = " ".join(key.removeprefix(self._prefix) for key in keys)
        body = (await runner.query(self._host, "usage/runs", ids=ids)).body if ids else b""
        found = {}
        for key, lines in zip(keys, re.split(rb"(?m)^\S+\n", body)[1:], strict=False):
            process, runs = self._records[key].state.process, list[list[float | None]]()
            for event in parse_events(lines)[0]:
                if runs:
                    runs[-1][1] = runs[-1][1] or event.at
                runs += [[event.at, None]] * (event.kind == "start")
            runs = runs or [[process.started_at, None]]
            runs[-1][1] = runs[-1][1] or process.ended_at
            found[key] = msgspec.json.encode(runs).decode()
        return found

    def _last_run(self, key: str) -> str:
        process = self._records[key].state.process
        return f"{process.started_at} {process.ended_at}"

    async def _register(self) -> list[File]:
        """Makes the cache's sessions those of the host, and returns the files that are known to be theirs."""
        known, files = await self._index.contents()
        rules = {key: zlib.crc32(msgspec.json.encode(each.usage)) for key, each in self._harnesses.items()}
        own = {key: each for key, each in known.items() if key.startswith(self._prefix)}
        kept = {key: each for key, each in own.items() if each.rules == rules.get(key)}
        await self._index.forget(own.keys() - kept.keys())
        runs = await self._runs(
            [key for key in rules if key not in kept or kept[key].last_run != self._last_run(key)]
        )
        listed = {file[:2]: file for file in files if file.session in kept}
        new = [file for key in rules for file in self._own_files(key) if file[:2] not in listed]
        await self._index.note({key: Known(runs[key], self._last_run(key), rules[key]) for key in runs}, new)
        return [*listed.values(), *new]

    async def _subagents(self, changed: list[File]) -> list[File]:
        """The subagents' files of the conversations that these belong to."""
        by_script: dict[str, list[tuple[str, str]]] = {}
        for key, conversation in dict.fromkeys((each.session, each.conversation) for each in changed):
            if (script := self._harnesses[key].usage.subagents) and "\n" not in conversation:
                by_script.setdefault(script, []).append((key, conversation))
        found = []
        for script, parents in by_script.items():
            paths = "\n".join(path for _, path in parents)
            reply = await runner.query(self._host, "usage/subagents", find_files=script, files=paths)
            for number, path in re.findall(r"(?m)^(\d+) (.+)", reply.text):
                key, conversation = parents[int(number)]
                found.append(File(key, path, conversation))
        return found

    async def _changed(self, files: list[File]) -> list[tuple[File, int]]:
        """Those with more to read, each with its size."""
        # Sessions may share a file, and have read it to different offsets.
        offsets: dict[str, int] = {}
        for file in files:
            offsets[file.path] = min(file.offset, offsets.get(file.path, file.offset))
        found = await self._host.read([Probe(path, offset, cap=0) for path, offset in offsets.items()])
        sizes = {path: chunk.size for path, chunk in found.chunks.items() if chunk.size}
        return [
            (each, sizes[each.path]) for each in files if sizes.get(each.path, each.offset) != each.offset
        ]

    async def _read(self, changed: tuple[File, int]) -> None:
        file, size = changed
        harness, events = self._harnesses[file.session], file.path == self._events_path(file.session)
        texts = {
            f" {HOOK}{rule.event} " if events else rule.has
            for rule in harness.usage.requests
            if bool(rule.event) == events
        }
        async for lines, offset in new_lines(self._host, file.path, file.offset, size, texts):
            found = await anyio.to_thread.run_sync(parse, harness, lines, events)
            await self._index.add(file._replace(offset=offset), *found)

    async def update(self) -> None:
        files = await self._register()
        if not (files and (changed := await self._changed(files))):
            return
        # A new subagent shows in the file of whoever started it. It is noted first, in case this is cut short.
        listed = {file[:2] for file in files}
        if new := [
            each for each in await self._subagents([file for file, _ in changed]) if each[:2] not in listed
        ]:
            await self._index.note({}, new)
            changed += await self._changed(new)
        await gather(self._read, changed, limit=4)
