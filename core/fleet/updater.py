"""Turns what was read of a host's files and panes into new states for its sessions."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

import msgspec

from agentfactory.core.config.settings import Settings
from agentfactory.core.fleet import agent_files, tmux
from agentfactory.core.fleet.cache import SessionCache
from agentfactory.core.fleet.repairs import Repairs
from agentfactory.core.fleet.snapshot import Snapshot
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.harness.schema import Harness
from agentfactory.core.hosts.base import Host, Probe, ReadResult
from agentfactory.core.model.errors import AfError, UnreachableError
from agentfactory.core.model.pane import Pane
from agentfactory.core.status.advance import Evidence, advance
from agentfactory.core.status.state import State
from agentfactory.core.store.records import Record

# How much of a log's end is read after a flood of output. Agents get more, because their titles and status
# reports are in it.
_PLAIN_CAP, _AGENT_CAP = 16 << 10, 256 << 10


class Updater:
    """For one host. `HostSessions` decides when to read and which sessions exist; this keeps each one current."""

    def __init__(self, host: Host, cache: SessionCache, catalog: Catalog, settings: Settings) -> None:
        self.host = host
        self.panes: dict[str, Pane] = {}  # the latest of each; its screen may be older, or None
        self.asked_at: dict[str, float] = {}  # when tmux was last asked about each
        self.repairs = Repairs(host)
        self._cache = cache
        self._catalog = catalog
        self._settings = settings

    def session_folder(self, session_id: str) -> str:
        return f"{self.host.data_dir}/sessions/{session_id}"

    def log_path(self, session_id: str) -> str:
        return f"{self.host.data_dir}/logs/{session_id}.log"

    def harness(self, session_id: str) -> Harness:
        return self._catalog.for_session(self._cache.records[session_id].recipe.spec.harness)

    def capture(self, session_id: str, options: str = "") -> str:
        """The tmux commands that describe a session's pane and print its screen."""
        record = self._cache.records.get(session_id)
        return tmux.capture(session_id, record.state.process.pane_id if record else "", options)

    def probes(
        self, records: dict[str, Record], *, urgent: bool = False, capture: bool = True
    ) -> list[Probe]:
        probes = []
        for each, record in records.items():
            then = self.capture(each) if capture else ""
            harness = self._catalog.for_session(record.recipe.spec.harness)
            cap = _AGENT_CAP if harness.reports_turns else _PLAIN_CAP
            # The events are read before the log, so that the output which preceded each event is there too.
            events, log = f"{self.session_folder(each)}/events", self.log_path(each)
            probes.append(Probe(events, record.state.events.offset, tmux=then, urgent=urgent))
            probes.append(Probe(log, record.state.output.offset, cap=cap, tmux=then, urgent=urgent))
            if (file := record.state.conversation).path and harness.conversation:
                is_awaited = urgent or record.state.activity.is_ending
                probes.append(Probe(file.path, file.offset, cap=_AGENT_CAP, urgent=is_awaited))
        return probes

    def _evidence(self, session_id: str, state: State, found: ReadResult, pane: Pane | None) -> Evidence:
        evidence = Evidence(skew=found.skew, pane=pane)
        if events := found.chunks.get(f"{self.session_folder(session_id)}/events"):
            if events.size > state.events.offset:
                evidence.events = events.data
            else:
                evidence.events_size = events.size
        if output := found.chunks.get(self.log_path(session_id)):
            evidence.output, evidence.log_size = output.data, output.size
            evidence.output_at = output.modified + found.skew
        if conversation := found.chunks.get(state.conversation.path):
            evidence.conversation, evidence.conversation_size = conversation.data, conversation.size
        return evidence

    def _note_pane(self, session_id: str, pane: Pane | None) -> None:
        self.asked_at[session_id] = time.monotonic()
        if pane is None:
            return
        self.repairs.hidden.pop(session_id, None)
        known = self.panes.get(session_id, pane)
        self.panes[session_id] = msgspec.structs.replace(pane, screen=pane.screen or known.screen)

    async def update(
        self, before: dict[str, Record], found: ReadResult, panes: dict[str, Pane], *, all_panes_listed: bool
    ) -> bool:
        """Applies what was found to the records that it was asked for. True if any status changed.

        Without `all_panes_listed`, tmux was asked only about sessions whose files changed. A session whose
        evidence is in doubt is not updated from this reading: it is checked on the host, and read once more.
        """
        now, changed = time.time(), False
        doubtful: dict[str, Record] = {}
        vanished: list[str] = []
        checks: list[Callable[[], Awaitable[None]]] = []
        for each, record in self._still_known(before).items():
            pane, harness = panes.get(each), self.harness(each)
            evidence = self._evidence(each, record.state, found, pane)
            if all_panes_listed or evidence.is_news:
                self._note_pane(each, pane)
                evidence.gone = pane is None or pane.dead
            state = advance(record.state, evidence, harness, self._settings, now)
            log = found.chunks.get(self.log_path(each))
            if evidence.gone and (pane or (record.live and state.process.exit_code is None)):
                # The exit may have been recorded after the files were read and before tmux was asked.
                doubtful[each] = record
                vanished.append(each)
                checks.append(partial(self.repairs.find_vanished, each, state, harness))
            elif pane and (
                (log and not log.modified) or not pane.piped or state.output.is_behind(pane.activity)
            ):
                # The log is missing, or output no longer reaches it. A status that rests on it would be false.
                doubtful[each] = Record(record.recipe, state.with_log_checked(pane.activity))
                checks.append(partial(self.repairs.repair_log, each))
            elif pane and pane.screen is None and pane.id != record.state.process.pane_id:
                doubtful[each] = Record(record.recipe, state)  # another pane's screen was captured
            elif harness.reports_turns and state.has_unreported_dialog and not record.state.shows_dialog:
                # The hook that reports this dialog may have run after the events were read. Taken in by a later
                # refresh, its report would look like a second dialog, and alert twice.
                doubtful[each] = record
            else:
                changed |= self._keep(each, record.state, state)
        if doubtful:
            await gather(lambda check: check(), checks, limit=4)
            changed |= await self._settle(doubtful, vanished)
        return await self._follow_conversations(before) or changed

    async def _follow_conversations(self, before: dict[str, Record]) -> bool:
        """Searches for the conversation files that are missing, and reads those that have just been named."""
        records = self._cache.records
        paths = {each: record.state.conversation.path for each, record in before.items()}
        changed = False
        # The first round may find the file that a session began with, and the second the one that it moved to.
        for _ in range(2):
            ids = [each for each in self._still_known(before) if self.harness(each).conversation]
            if due := [each for each in ids if records[each].state.conversation.next_search <= time.time()]:
                await gather(self._search, due, limit=4)
            moved = {
                each: records[each]
                for each in self._still_known(before)
                if records[each].state.conversation.path != paths[each]
                # The hooks that named a finished session's file have said all that its status needs.
                and (records[each].live or not records[each].state.conversation.is_reported)
            }
            if not moved:
                break
            paths |= {each: record.state.conversation.path for each, record in moved.items()}
            changed |= await self._settle(moved, [])
        return changed

    async def _search(self, session_id: str) -> None:
        records = self._cache.records
        taken = {record.state.conversation.path for record in records.values() if record.live}
        try:
            path = await agent_files.search(self.host, records[session_id], self.harness(session_id), taken)
        except UnreachableError:
            raise
        except AfError:
            path = ""  # a faulty `find`, or a full disk, must not keep every status from being shown
        if record := records.get(session_id):
            self._cache.put(Record(record.recipe, record.state.with_search(time.time(), path)))

    async def _settle(self, doubtful: dict[str, Record], vanished: list[str]) -> bool:
        """The second reading, which is believed. The host has searched for the processes of `vanished`."""
        found, panes = await self._read(doubtful)
        now, changed = time.time(), False
        for each, record in self._still_known(doubtful).items():
            pane = panes.get(each)
            self._note_pane(each, pane)
            evidence = self._evidence(each, record.state, found, pane)
            evidence.gone = (pane is None or pane.dead) and each not in self.repairs.hidden
            if evidence.gone and record.live and each not in vanished:
                continue  # it went between the two readings, so the next refresh searches for it
            state = advance(record.state, evidence, self.harness(each), self._settings, now)
            changed |= self._keep(each, record.state, state)
        return changed

    def _keep(self, session_id: str, basis: State, state: State) -> bool:
        """Stores a state that was worked out from `basis`. True if its status is new."""
        current = self._cache.records[session_id]
        old = current.state
        # Refreshes overlap. One that read less, or saw the session before it ended, must not undo another.
        revives = state.live and not old.live and state.process.started_at <= old.process.started_at
        is_behind = (state.position, state.conversation.offset) < (old.position, old.conversation.offset)
        if state == old or (old is not basis and (is_behind or revives)):
            return False
        self._cache.put(Record(current.recipe, state))
        return state.verdict != old.verdict

    def adopt(self, before: dict[str, Record], snapshot: Snapshot) -> None:
        """Takes what another process has found, in place of a reading."""
        for each, record in snapshot.records.items():
            if known := self._cache.records.get(each):
                self._keep(each, before.get(each, known).state, record.state)
            elif each not in before:
                self._cache.put(record)
            self._note_pane(each, snapshot.panes.get(each))
        self.repairs.hidden.update(snapshot.hidden)

    def _still_known(self, records: dict[str, Record]) -> dict[str, Record]:
        return {each: record for each, record in records.items() if each in self._cache.records}

    async def _read(self, records: dict[str, Record]) -> tuple[ReadResult, dict[str, Pane]]:
        """Reads these sessions' files and captures their panes, whether or not anything has changed."""
        records = self._still_known(records)
        captures = "".join(
            tmux.capture(each, record.state.process.pane_id) for each, record in records.items()
        )
        found = await self.host.read(self.probes(records, capture=False), captures)
        return found, tmux.parse_panes(self.host, found.tmux)

    async def read_and_update(self, records: dict[str, Record]) -> bool:
        return await self.update(records, *await self._read(records), all_panes_listed=True)
