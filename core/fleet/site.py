"""One host's sessions, and the look that brings them up to date."""

import contextlib
import re
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Literal

import msgspec

from agentfactory.core.config.settings import Settings
from agentfactory.core.errors import SetupError, UnreachableError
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
_LOG_LAG = 2  # seconds that a log may trail its pane's output before it is checked
_HANG_UP = 2.0  # how long a program may take to end after its terminal has gone
CLOCK_SET_BACK = "a clock has been set back, so the ages of what happened before are too short"

# `unreachable`: in a tmux server whose socket we cannot reach. `orphaned`: it has outlived its pane.
Whereabouts = Literal["unreachable", "orphaned"]


class Site:
    def __init__(self, host: Host, stored: Records, catalog: Catalog, settings: Settings) -> None:
        self.host = host
        self.roster = Roster(stored)
        self.records = self.roster.records
        self.panes: dict[str, Pane] = {}  # the latest of each; its screen may be older, or None
        self.problem = ""  # why the last look failed
        self.effort = 0.0  # CPU seconds that the last look took to digest
        self.hidden: dict[str, Whereabouts] = {}  # still running, with no pane that we can reach
        self.foreign: set[str] = set()  # af's panes that have no recipe in this data folder
        self.repairs: set[str] = set()  # what this process has found wrong and put right
        self._catalog = catalog
        self._settings = settings
        self._wake_size = 0
        self._asked_at: dict[str, float] = {}

    def folder(self, session_id: str) -> str:
        return f"{self.host.data_dir}/sessions/{session_id}"

    def log_path(self, session_id: str) -> str:
        return f"{self.host.data_dir}/logs/{session_id}.log"

    def harness(self, session_id: str) -> Harness:
        return self._catalog.for_session(self.records[session_id].recipe.spec.harness)

    def capture(self, session_id: str, options: str = "") -> str:
        """The tmux commands that describe a session's pane and print its screen."""
        record = self.records.get(session_id)
        return tmux.capture(session_id, record.state.pane_id if record else "", options)

    def live_ids(self) -> list[str]:
        return [session_id for session_id, record in self.records.items() if record.live]

    async def connect(self) -> None:
        with self._noting_problems():
            await self.host.connect()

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
        ids_now = self.live_ids() if ids is None else ids
        self._distrust_future(ids_now)
        before = self._present(ids_now)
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

        news = {each: True for each in panes if each not in before and each not in self.foreign}
        news |= dict.fromkeys(self.roster.unreadable, True)
        if lines := found.chunks.get(roster.path):
            news |= {each.decode(): sign == b"+" for sign, each in _ROSTER_LINE.findall(lines.data)}
        if expected and news.get(expected.id) and self._recipe_in(found, expected.id) == expected:
            del news[expected.id]
        await self._take_in(news)
        if lines:
            self.roster.move_to(lines.size)
        if notable or not wait or self.roster.save_is_due:
            await self.roster.save()

    def _distrust_future(self, ids: Iterable[str]) -> None:
        """After the clock has been set back, what was worked out before is read again from the host."""
        now = time.time()
        for record in self._present(ids).values():
            if record.live and record.state.latest > now + 1:
                self.roster.put(Record(record.recipe, State(name=record.state.name, started_at=now)))
                self.repairs.add(CLOCK_SET_BACK)

    def _present(self, ids: Iterable[str]) -> dict[str, Record]:
        return {each: self.records[each] for each in ids if each in self.records}

    def _question(self, ids: Collection[str], *, of_all: bool, fresh: bool, waiting: bool) -> str:
        """What to ask tmux, whether or not any file has changed."""
        if fresh:
            return "".join(map(self.capture, ids))
        recently = time.monotonic() - _HEARTBEAT
        if waiting and all(self._asked_at.get(each, -_HEARTBEAT) >= recently for each in ids):
            return ""
        return tmux.CENSUS if of_all else "".join(map(tmux.describe, ids))

    def _probes(
        self, records: dict[str, Record], *, urgent: bool = False, capture: bool = True
    ) -> list[Probe]:
        probes = []
        for each, record in records.items():
            then = self.capture(each) if capture else ""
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
        now, notable = time.time(), False
        doubtful: dict[str, Record] = {}  # those to read again
        checks: list[Callable[[], Awaitable[None]]] = []  # and what to do on the host first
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
                self._asked_at[each] = time.monotonic()
            if pane:
                self.hidden.pop(each, None)
                known = self.panes.get(each, pane)
                self.panes[each] = msgspec.structs.replace(pane, screen=pane.screen or known.screen)
            evidence.gone = evidence.gone and not (sure and each in self.hidden)
            state = advance(record.state, evidence, self.harness(each), self._settings, now)
            # The exit may have been recorded after the files were read and before tmux was asked.
            if evidence.gone and not sure and (pane or (record.live and state.exit_code is None)):
                doubtful[each] = record
                checks.append(partial(self._inquire, each, state))
                continue
            log_is_missing = output is not None and not output.modified
            if pane and not (pane.dead or sure):
                if log_is_missing or not pane.piped or pane.activity > state.logged_at + _LOG_LAG:
                    state.logged_at = pane.activity
                    checks.append(partial(self._repair_log, each))
                    doubtful[each] = Record(record.recipe, state)
                elif pane.screen is None and pane.id != record.state.pane_id:
                    doubtful[each] = Record(record.recipe, state)  # another pane was captured
            # A status that rests on a broken log must not be seen, even for a moment.
            if each not in doubtful:
                notable |= self._keep(each, before[each].state, state)
        if not doubtful:
            return notable
        await gather(lambda check: check(), checks, limit=4)
        return await self._read_again(doubtful, sure=True) or notable

    async def _inquire(self, session_id: str, state: State) -> None:
        # An agent may take a moment to end after a hang-up. Only a plain command's work goes on in its children.
        settled = session_id in self.hidden or (state.outlived and time.time() - state.last_sign > _HANG_UP)
        reply = await runner.query(
            self.host,
            "sessions/vanished",
            id=session_id,
            last_group=state.pgid,
            command_pid=state.pid if self.harness(session_id).has_conversations else "",
            polls=1 if settled else int(_HANG_UP / 0.05),
        )
        self.hidden.pop(session_id, None)
        if reply.word == "restored":
            self.repairs.add("tmux's socket had been deleted, and has been made again")
        if reply.word != "gone":
            self.hidden[session_id] = "orphaned" if reply.word == "orphaned" else "unreachable"
        if reply.word == "orphaned" and not state.outlived:
            await runner.run(self.host, "sessions/record", id=session_id, kind="outlived", payload="")

    async def _repair_log(self, session_id: str) -> None:
        with contextlib.suppress(SetupError):  # on a full disk, the other sessions must still be listed
            if (await runner.run(self.host, "sessions/repair_log", id=session_id)).word == "repaired":
                self.repairs.add(f"the log of {session_id} had been deleted or cut off, and goes on from now")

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
        captures = "".join(tmux.capture(each, record.state.pane_id) for each, record in records.items())
        found = await self.host.read(self._probes(records, capture=False), captures)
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
            self.foreign |= set(batch) - recipes.keys()
            for each in self.roster.unreadable & set(batch) - recipes.keys():
                self.roster.remove(each)
            for recipe in recipes.values():
                self._enrol(recipe)
            await self._read_again(self._present(recipes))
