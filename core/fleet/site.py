"""One host's sessions, and the look that brings them up to date."""

import re
import time
from collections.abc import Collection, Iterable

import msgspec

from agentfactory.core.config.settings import Settings
from agentfactory.core.errors import UnreachableError
from agentfactory.core.fleet import runner, tmux
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.harness.schema import Harness
from agentfactory.core.hosts.base import Findings, Host, Probe
from agentfactory.core.model import Pane, Recipe
from agentfactory.core.scripts import source
from agentfactory.core.status.fold import Evidence, advance
from agentfactory.core.status.state import State
from agentfactory.core.status.verdict import next_change
from agentfactory.core.store.records import Record, Records

_HEARTBEAT = 10.0  # a listener asks tmux this often even when no file has changed
_SAVE_EVERY = 10.0  # and saves this often when only offsets have moved
_BATCH = 500
# After a flood, only the end of the output can still matter. Agents also report their state in it.
_PLAIN_CAP, _AGENT_CAP = 16 << 10, 256 << 10


class Site:
    def __init__(self, host: Host, stored: Records, catalog: Catalog, settings: Settings) -> None:
        self.host = host
        self.records: dict[str, Record] = {}
        self.panes: dict[str, Pane] = {}  # the latest of each; its screen may be older, or None
        self.problem = ""  # why the last look failed
        self.effort = 0.0  # CPU seconds that the last look took to digest
        self.hidden: set[str] = set()  # still running, in a server that we cannot reach
        self.stored = stored
        self._catalog = catalog
        self._settings = settings
        self._roster_offset: int | None = None
        self._wake_size = 0
        self._loaded: set[bool] = set()
        self._foreign: set[str] = set()
        self._removed: set[str] = set()
        self._unsaved: set[str] = set()
        self._saved_at = time.monotonic()
        self._asked_at: dict[str, float] = {}

    def folder(self, session_id: str) -> str:
        return f"{self.host.data_dir}/sessions/{session_id}"

    def log_path(self, session_id: str) -> str:
        return f"{self.host.data_dir}/logs/{session_id}.log"

    def harness(self, session_id: str) -> Harness:
        return self._catalog.for_session(self.records[session_id].recipe.spec.harness)

    def live_ids(self) -> list[str]:
        return [session_id for session_id, record in self.records.items() if record.live]

    def remember(self, records: Iterable[Record]) -> None:
        for record in records:
            if record.recipe.id not in self._removed:
                self.records.setdefault(record.recipe.id, record)

    async def load(self, *, live: bool) -> None:
        """Takes in what earlier runs read of the live sessions, or of the finished ones."""
        await self._roster_position()
        if live not in self._loaded:
            self.remember(await self.stored.by_life(live))
            self._loaded.add(live)

    async def named(self, reference: str) -> list[str]:
        """The known sessions with this id or name."""
        await self._roster_position()
        self.remember(await self.stored.by_id([reference]) or await self.stored.by_name(reference))
        return [each for each, record in self.records.items() if reference in (each, record.name)]

    async def _roster_position(self) -> int:
        # Read before any record, or a session that another af stores in between would be missed.
        if self._roster_offset is None:
            self._roster_offset = await self.stored.roster_offset()
        return self._roster_offset

    async def look(
        self,
        ids: Collection[str] | None = None,
        *,
        fresh: bool = False,
        wait: float = 0,
        patience: float = 0.25,
    ) -> None:
        """Updates these sessions, or all live ones, and takes in any that are new. One round trip as a rule.

        `fresh` captures screens whether or not they changed. With `wait` it first waits that long for news:
        an event, output of the sessions named, or, every `patience` seconds, output of any.
        """
        try:
            await self.host.connect()
            await self._look(ids, fresh, wait, patience)
        except UnreachableError as error:
            self.problem = str(error)
            raise

    async def _look(self, ids: Collection[str] | None, fresh: bool, wait: float, patience: float) -> None:
        if ids is None:
            await self.load(live=True)
        before = {
            each: self.records[each]
            for each in (self.live_ids() if ids is None else ids)
            if each in self.records
        }
        now = time.time()
        ask = not wait or any(now - self._asked_at.get(each, 0) > _HEARTBEAT for each in before)
        if wait:
            wait = min(
                [wait, *(next_change(each.state, self._settings, now) + 0.005 for each in before.values())]
            )
        if fresh or (ask and ids is not None):
            script = "".join(map(tmux.capture if fresh else tmux.describe, before))
        else:
            script = tmux.CENSUS if ask else ""

        fleet = f"{self.host.data_dir}/sockets/{self.host.socket}"
        roster = Probe(f"{fleet}/roster", await self._roster_position())
        wake = Probe(f"{fleet}/wake", self._wake_size, cap=0, urgent=True)
        listening = [roster, wake] if ids is None else [roster]
        probes = self._probes(before, urgent=ids is not None, capture=not fresh)
        reading = await self.host.read([*listening, *probes], script, wait=wait, patience=patience)
        began = time.thread_time()
        panes = tmux.parse_panes(self.host, reading.tmux)
        if script == tmux.CENSUS and not panes and not wait:
            await runner.query(self.host, "need_tmux; reply ok")
        self.problem = ""
        if wake.path in reading.chunks:
            self._wake_size = reading.chunks[wake.path].size

        notable = await self._absorb(before, reading, panes, everyone=bool(script))
        self.effort = time.thread_time() - began
        news = {each: True for each in panes if each not in before and each not in self._foreign}
        if lines := reading.chunks.get(roster.path):
            news |= {
                each: sign == "+"
                for sign, each in re.findall(r"([+-])([a-z0-9]{6})\n", lines.data.decode("latin-1"))
            }
        if news:
            await self._take_in(news)
        if lines:
            self._roster_offset = lines.size
        if lines or notable or not wait or time.monotonic() - self._saved_at > _SAVE_EVERY:
            await self.save(force=bool(lines))

    def _probes(
        self, records: dict[str, Record], *, urgent: bool = False, capture: bool = True
    ) -> list[Probe]:
        probes = []
        for each, record in records.items():
            then = tmux.capture(each) if capture else ""
            cap = _AGENT_CAP if self.harness(each).reports_turns else _PLAIN_CAP
            # Events first: each must find the output that came before it.
            probes.append(
                Probe(f"{self.folder(each)}/events", record.state.events_offset, None, then, urgent)
            )
            probes.append(Probe(self.log_path(each), record.state.log_offset, cap, then, urgent))
        return probes

    async def _absorb(
        self,
        before: dict[str, Record],
        reading: Findings,
        panes: dict[str, Pane],
        *,
        everyone: bool,
        sure: bool = False,
    ) -> bool:
        """Folds a reading into the records that it was asked for. True if any status changed."""
        now, notable, doubtful, pane_pids = time.time(), False, {}, {}
        for each, record in before.items():
            if each not in self.records:
                continue
            events, output = (
                reading.chunks.get(f"{self.folder(each)}/events"),
                reading.chunks.get(self.log_path(each)),
            )
            pane, asked = panes.get(each), everyone or bool(events or output)
            evidence = Evidence(skew=reading.skew, pane=pane, gone=asked and (pane is None or pane.dead))
            if events and events.size > record.state.events_offset:
                evidence.events = events.data
            elif events:
                record = Record(
                    record.recipe, msgspec.structs.replace(record.state, events_offset=events.size)
                )
            if output:
                evidence.output, evidence.log_size = output.data, output.size
                evidence.output_at = output.modified + reading.skew
            if asked:
                self._asked_at[each] = now
            if pane:
                self.hidden.discard(each)
                known = self.panes.get(each, pane)
                self.panes[each] = msgspec.structs.replace(pane, screen=pane.screen or known.screen)
            evidence.gone = evidence.gone and not (sure and each in self.hidden)
            state = advance(record.state, evidence, self.harness(each), self._settings, now)
            # The exit may have been recorded after the files were read and before tmux was asked.
            if evidence.gone and not sure and (pane or (record.live and state.exit_code is None)):
                doubtful[each] = record
                pane_pids[each] = state.pgid
            else:
                notable |= self._keep(each, before[each].state, state)
        if not doubtful:
            return notable
        await gather(lambda each: self._inquire(each, pane_pids[each]), doubtful, limit=4)
        return await self._read_again(doubtful, sure=True) or notable

    async def _inquire(self, session_id: str, pane_pid: int) -> None:
        verdict = await runner.query(self.host, source("vanished"), id=session_id, pane_pid=pane_pid)
        (self.hidden.add if verdict.word == "hidden" else self.hidden.discard)(session_id)

    def _keep(self, session_id: str, basis: State, state: State) -> bool:
        current = self.records[session_id]
        old = current.state
        # Looks overlap; one that read less must not undo one that read more.
        behind = (state.events_offset, state.log_offset) < (old.events_offset, old.log_offset)
        unburies = state.ended_at is None and not current.live and state.started_at <= old.started_at
        if state == old or (old is not basis and (behind or unburies)):
            return False
        self.records[session_id] = Record(current.recipe, state)
        self._unsaved.add(session_id)
        return state.verdict != old.verdict

    async def _read_again(self, records: dict[str, Record], *, sure: bool = False) -> bool:
        records = {each: record for each, record in records.items() if each in self.records}
        reading = await self.host.read(
            self._probes(records, capture=False), "".join(map(tmux.capture, records))
        )
        return await self._absorb(
            records, reading, tmux.parse_panes(self.host, reading.tmux), everyone=True, sure=sure
        )

    async def _take_in(self, news: dict[str, bool]) -> None:
        """Reads the sessions that the roster or tmux mentioned, and forgets those that were removed."""
        for each in (each for each, present in news.items() if not present):
            self.records.pop(each, None)
            self.panes.pop(each, None)
            self._removed.add(each)
            self._unsaved.add(each)
        ids = [each for each, present in news.items() if present]
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            self.remember(await self.stored.by_id(batch))
            reading = await self.host.read([Probe(f"{self.folder(each)}/recipe.json", 0) for each in batch])
            records = {}
            for each in batch:
                chunk = reading.chunks.get(f"{self.folder(each)}/recipe.json")
                try:
                    recipe = msgspec.json.decode(chunk.data if chunk else b"", type=Recipe)
                except msgspec.DecodeError:
                    self._foreign.add(each)
                    continue
                known = self.records.get(each)
                state = known.state if known else State(started_at=time.time())
                records[each] = self.records[each] = Record(recipe, state)
                self._unsaved.add(each)
            await self._read_again(records)

    async def save(self, *, force: bool = False) -> None:
        if not (self._unsaved or force):
            return
        ids, self._unsaved, self._saved_at = self._unsaved, set(), time.monotonic()
        try:
            changed = [self.records[each] for each in ids if each in self.records]
            await self.stored.save(changed, ids - self.records.keys(), await self._roster_position())
        except BaseException:
            self._unsaved |= ids
            raise
