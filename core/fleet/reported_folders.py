"""The folders that a host's agents have said that they work in."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from agentfactory.core.hosts.base import Probe
from agentfactory.core.status.events import HOOK, interpret, parse_events

if TYPE_CHECKING:
    from agentfactory.core.fleet.host_sessions import HostSessions


class ReportedFolders:
    """A state has only the last folder, so the earlier ones are read from the events, each event once."""

    def __init__(self, host_sessions: "HostSessions") -> None:
        self._host_sessions = host_sessions
        self._offsets: dict[str, int] = {}
        self._folders: dict[str, list[str]] = {}

    def _note(self, session_id: str, folder: str) -> None:
        if folder.startswith("/") and "\n" not in folder and "\0" not in folder:
            earlier = self._folders.get(session_id, [])
            self._folders[session_id] = [folder, *(each for each in earlier if each != folder)]

    def _take_events(self, session_id: str, data: bytes) -> None:
        events, unfinished = parse_events(data)
        self._offsets[session_id] = self._offsets.get(session_id, 0) + len(data) - len(unfinished)
        harness = self._host_sessions.harness(session_id)
        for event in (each for each in events if each.kind.startswith(HOOK)):
            report = interpret(harness, event.kind.removeprefix(HOOK), event.payload)
            if report and report.folder:
                self._note(session_id, report.folder)

    async def read(self, ids: Collection[str]) -> dict[str, list[str]]:
        """The folders of each of these sessions that still exists, latest first."""
        host_sessions, records = self._host_sessions, self._host_sessions.records
        probes = {
            each: Probe(f"{host_sessions.session_folder(each)}/events", self._offsets.get(each, 0))
            for each in ids
            if each in records and records[each].state.activity.folder
        }
        chunks = (await host_sessions.host.read(list(probes.values()))).chunks if probes else {}
        for each in probes.keys() & records.keys():
            if chunk := chunks.get(probes[each].path):
                self._take_events(each, chunk.data)
            self._note(each, records[each].state.activity.folder)
        return {each: self._folders.get(each, []) for each in ids if each in records}
