"""One host's sessions, and the look that brings them up to date."""

import contextlib
import re
import time
from collections.abc import Collection, Iterable, Iterator

import msgspec

from agentfactory.core.config.settings import Settings
from agentfactory.core.errors import UnreachableError
from agentfactory.core.fleet import runner, tmux
from agentfactory.core.fleet.roster import Roster
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.harness.schema import Harness
from agentfactory.core.hosts.base import Findings, Host, Probe
from agentfactory.core.model import Pane, Recipe
from agentfactory.core.status.fold import Evidence, advance
from agentfactory.core.status.state import State
from agentfactory.core.status.verdict import next_change
from agentfactory.core.store.records import Record, Records

_HEARTBEAT = 10.0  # a listener asks tmux this often even when no file has changed
_BATCH = 500
_ROSTER_LINE = re.compile(rb"([+-])([a-z0-9]{6})\n")
# After a flood, only the end of the output can still matter. Agents also report their state in it.
_PLAIN_CAP, _AGENT_CAP = 16 << 10, 256 << 10


class Site:
    def __init__(self, host: Host, stored: Records, catalog: Catalog, settings: Settings) -> None:
        self.host = host
        self.roster = Roster(stored)
        self.records = self.roster.records
        self.panes: dict[str, Pane] = {}  # the latest of each; its screen may be older, or None
        self.problem = ""  # why the last look failed
        self.effort = 0.0  # CPU seconds that the last look took to digest
        self.hidden: set[str] = set()  # still running, in a server that we cannot reach
        self._catalog = catalog
        self._settings = settings
        self._wake_size = 0
        self._foreign: set[str] = set()  # panes named like ours, with no recipe here
        self._asked_at: dict[str, float] = {}

    def folder(self, session_id: str) -> str:
        return f"{self.host.data_dir}/sessions/{session_id}"

    def log_path(self, session_id: str) -> str:
        return f"{self.host.data_dir}/logs/{session_id}.log"

    def harness(self, session_id: str) -> Harness:
        return self._catalog.for_session(self.records[session_id].recipe.spec.harness)

    def live_ids(self) -> list[str]:
        return [session_id for session_id, record in self.records.items() if record.live]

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
        with self._noting_problems():
            await self._look(ids, fresh, wait, patience)

    async def look_anew(self, recipe: Recipe) -> None:
        """For a session that has just been announced with this recipe: one round trip, where news takes three."""
        await self.roster.load_ids([recipe.id])
        self._enrol(recipe)
        with self._noting_problems():
            await self._look([recipe.id], expected=recipe, fresh=True)

    @contextlib.contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except UnreachableError as error:
            self.problem = str(error)
            raise

    async def _look(
        self,
        ids: Collection[str] | None,
        fresh: bool,
        wait: float = 0,
        patience: float = 0,
        expected: Recipe | None = None,
    ) -> None:
        await self.host.connect()
        if ids is None:
            await self.roster.load(live=True)
        before = self._present(self.live_ids() if ids is None else ids)
        script = self._question(before, of_all=ids is None, fresh=fresh, waiting=bool(wait))
        if wait:
            now = time.time()
            changes = [next_change(each.state, self._settings, now) + 0.005 for each in before.values()]
            wait = min([wait, *changes])

        fleet = f"{self.host.data_dir}/sockets/{self.host.socket}"
        roster = Probe(f"{fleet}/roster", await self.roster.offset())
        wake = Probe(f"{fleet}/wake", self._wake_size, cap=0, urgent=True)
        probes = [roster, wake] if ids is None else [roster]
        if expected:
            probes.append(self._recipe_probe(expected.id))
        probes += self._probes(before, urgent=ids is not None, capture=not fresh)
        found = await self.host.read(probes, script, wait=wait, patience=patience)

        began = time.thread_time()
        panes = tmux.parse_panes(self.host, found.tmux)
        if script == tmux.CENSUS and not panes and not wait:
            await runner.tmux_version(self.host)  # an old tmux shows no panes, too
        self.problem = ""
        if wake.path in found.chunks:
            self._wake_size = found.chunks[wake.path].size
        notable = await self._absorb(before, found, panes, everyone=bool(script))
        self.effort = time.thread_time() - began

        news = {each: True for each in panes if each not in before and each not in self._foreign}
        if lines := found.chunks.get(roster.path):
            news |= {each.decode(): sign == b"+" for sign, each in _ROSTER_LINE.findall(lines.data)}
        if expected and news.get(expected.id) and self._recipe_in(found, expected.id) == expected:
            del news[expected.id]
        await self._take_in(news)
        if lines:
            self.roster.move_to(lines.size)
        if notable or not wait or self.roster.save_is_due:
            await self.roster.save()

    def _present(self, ids: Iterable[str]) -> dict[str, Record]:
        return {each: self.records[each] for each in ids if each in self.records}

    def _question(self, ids: Collection[str], *, of_all: bool, fresh: bool, waiting: bool) -> str:
        """What to ask tmux, whether or not any file has changed."""
        if fresh:
            return "".join(map(tmux.capture, ids))
        recently = time.time() - _HEARTBEAT
        if waiting and all(self._asked_at.get(each, 0) >= recently for each in ids):
            return ""
        return tmux.CENSUS if of_all else "".join(map(tmux.describe, ids))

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
        found: Findings,
        panes: dict[str, Pane],
        *,
        everyone: bool,
        sure: bool = False,
    ) -> bool:
        """Folds what was found into the records that it was asked for. True if any status changed."""
        now, notable, doubtful, pane_pids = time.time(), False, {}, {}
        for each, record in before.items():
            if each not in self.records:
                continue
            events, output = (
                found.chunks.get(f"{self.folder(each)}/events"),
                found.chunks.get(self.log_path(each)),
            )
            pane, asked = panes.get(each), everyone or bool(events or output)
            evidence = Evidence(skew=found.skew, pane=pane, gone=asked and (pane is None or pane.dead))
            if events and events.size > record.state.events_offset:
                evidence.events = events.data
            elif events:
                record = Record(
                    record.recipe, msgspec.structs.replace(record.state, events_offset=events.size)
                )
            if output:
                evidence.output, evidence.log_size = output.data, output.size
                evidence.output_at = output.modified + found.skew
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
        verdict = await runner.query(self.host, "sessions/vanished", id=session_id, pane_pid=pane_pid)
        (self.hidden.add if verdict.word == "hidden" else self.hidden.discard)(session_id)

    def _keep(self, session_id: str, basis: State, state: State) -> bool:
        current = self.records[session_id]
        old = current.state
        # Looks overlap; one that read less must not undo one that read more.
        behind = (state.events_offset, state.log_offset) < (old.events_offset, old.log_offset)
        unburies = state.ended_at is None and not current.live and state.started_at <= old.started_at
        if state == old or (old is not basis and (behind or unburies)):
            return False
        self.roster.put(Record(current.recipe, state))
        return state.verdict != old.verdict

    async def _read_again(self, records: dict[str, Record], *, sure: bool = False) -> bool:
        records = {each: record for each, record in records.items() if each in self.records}
        found = await self.host.read(
            self._probes(records, capture=False), "".join(map(tmux.capture, records))
        )
        return await self._absorb(
            records, found, tmux.parse_panes(self.host, found.tmux), everyone=True, sure=sure
        )

    def _recipe_probe(self, session_id: str) -> Probe:
        return Probe(f"{self.folder(session_id)}/recipe.json", 0)

    def _recipe_in(self, found: Findings, session_id: str) -> Recipe | None:
        chunk = found.chunks.get(self._recipe_probe(session_id).path)
        try:
            return msgspec.json.decode(chunk.data if chunk else b"", type=Recipe)
        except msgspec.DecodeError:
            return None

    def _enrol(self, recipe: Recipe) -> None:
        known = self.records.get(recipe.id)
        self.roster.put(Record(recipe, known.state if known else State(started_at=time.time())))

    async def _take_in(self, news: dict[str, bool]) -> None:
        """Reads the sessions that the roster or tmux mentioned, and forgets those that were removed."""
        for each in (each for each, present in news.items() if not present):
            self.roster.remove(each)
            self.panes.pop(each, None)
        ids = [each for each, present in news.items() if present]
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            await self.roster.load_ids(batch)
            found = await self.host.read([self._recipe_probe(each) for each in batch])
            recipes = {each: recipe for each in batch if (recipe := self._recipe_in(found, each))}
            self._foreign |= set(batch) - recipes.keys()
            for recipe in recipes.values():
                self._enrol(recipe)
            await self._read_again(self._present(recipes))
