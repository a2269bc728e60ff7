"""One host's sessions, and the refresh that brings them up to date."""

import contextlib
import re
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from functools import partial

import msgspec

from agentfactory.core.config.settings import Settings
from agentfactory.core.fleet import runner, tmux
from agentfactory.core.fleet.cache import SessionCache
from agentfactory.core.fleet.repairs import CLOCK_SET_BACK, Repairs
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.harness.schema import Harness
from agentfactory.core.hosts.base import Host, Probe, ReadResult
from agentfactory.core.model.errors import UnreachableError
from agentfactory.core.model.pane import Pane
from agentfactory.core.model.recipe import Recipe
from agentfactory.core.status.advance import Evidence, advance
from agentfactory.core.status.state import State
from agentfactory.core.status.verdict import next_change
from agentfactory.core.store.records import Record, Records

# A refresh that waits asks tmux this often, even when no file has changed.
_HEARTBEAT = 10.0
_BATCH = 500
_ROSTER_LINE = re.compile(rb"([+-])([a-z0-9]{6})\n")
# How much of a log's end is read after a flood of output. Agents get more, because their titles and status
# reports are in it.
_PLAIN_CAP, _AGENT_CAP = 16 << 10, 256 << 10


class HostSessions:
    def __init__(
        self, host: Host, stored: Records, catalog: Catalog, settings: Settings, *, essential: bool
    ) -> None:
        self.host = host
        self.essential = (
            # If an essential host fails, so does the command. Any other only has its sessions marked stale.
            essential
        )
        self.cache = SessionCache(stored)
        self.records = self.cache.records
        self.panes: dict[str, Pane] = {}  # the latest of each; its screen may be older, or None
        self.problem = ""  # why the last refresh failed
        # CPU seconds that the last refresh took
        self.cpu_time = 0.0
        self.repairs = Repairs(host)
        self.hidden = self.repairs.hidden
        self.foreign: set[str] = set()  # af's panes that have no recipe in this data folder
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
        return tmux.capture(session_id, record.state.process.pane_id if record else "", options)

    def live_ids(self) -> list[str]:
        return [session_id for session_id, record in self.records.items() if record.live]

    async def connect(self) -> None:
        with self._noting_problems():
            await self.host.connect()

    async def refresh(
        self,
        ids: Collection[str] | None = None,
        *,
        fresh: bool = False,
        wait: float = 0,
        poll_every: float = 0.25,
    ) -> None:
        """Updates these sessions, or all live ones, and takes in any that are new. One round trip as a rule.

        `fresh` captures screens whether or not they changed. With `wait` it first waits that long for news:
        an event, output of the sessions named, or, every `poll_every` seconds, output of any.
        """
        with self._noting_problems():
            await self._refresh(ids, fresh, wait, poll_every)

    async def refresh_announced(self, recipe: Recipe) -> None:
        """Refreshes a session that we have just opened or renamed.

        Its recipe is known already, so this takes one round trip. Discovering it from the roster would take
        three.
        """
        await self.cache.load_ids([recipe.id])
        self._register(recipe)
        with self._noting_problems():
            await self._refresh([recipe.id], expected=recipe, fresh=True)

    @contextlib.contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except UnreachableError as error:
            self.problem = str(error)
            raise

    async def _refresh(
        self,
        ids: Collection[str] | None,
        fresh: bool,
        wait: float = 0,
        poll_every: float = 0,
        expected: Recipe | None = None,
    ) -> None:
        await self.host.connect()
        if ids is None:
            await self.cache.load(live=True)
        ids_now = self.live_ids() if ids is None else ids
        self._distrust_future(ids_now)
        before = self._present(ids_now)
        script = self._tmux_commands(before, of_all=ids is None, fresh=fresh, waiting=bool(wait))
        if wait:
            now = time.time()
            changes = [next_change(each.state, self._settings, now) + 0.005 for each in before.values()]
            wait = min([wait, *changes])

        fleet = f"{self.host.data_dir}/sockets/{self.host.socket}"
        roster = Probe(f"{fleet}/roster", await self.cache.offset())
        wake = Probe(f"{fleet}/wake", self._wake_size, cap=0, urgent=True)
        probes = [roster, wake] if ids is None else [roster]
        if expected:
            probes.append(self._recipe_probe(expected.id))
        probes += self._probes(before, urgent=ids is not None, capture=not fresh)
        found = await self.host.read(probes, script, wait=wait, poll_every=poll_every)

        began = time.thread_time()
        panes = tmux.parse_panes(self.host, found.tmux)
        if script == tmux.LIST_PANES and not panes and not wait:
            await runner.tmux_version(self.host)  # an old tmux shows no panes, too
        self.problem = ""
        if wake.path in found.chunks:
            self._wake_size = found.chunks[wake.path].size
        status_changed = await self._update(before, found, panes, asked_of_all=bool(script))
        self.cpu_time = time.thread_time() - began

        news = {each: True for each in panes if each not in before and each not in self.foreign}
        news |= dict.fromkeys(self.cache.unreadable, True)
        if lines := found.chunks.get(roster.path):
            news |= {each.decode(): sign == b"+" for sign, each in _ROSTER_LINE.findall(lines.data)}
        if expected and news.get(expected.id) and self._recipe_in(found, expected.id) == expected:
            del news[expected.id]
        await self._apply_news(news)
        if lines:
            self.cache.move_to(lines.size)
        if status_changed or not wait or self.cache.save_is_due:
            await self.cache.save()

    def _distrust_future(self, ids: Iterable[str]) -> None:
        """After the clock has been set back, what was worked out before is read again from the host."""
        now = time.time()
        for record in self._present(ids).values():
            if record.live and record.state.is_ahead_of(now):
                self.cache.put(Record(record.recipe, State.unread(now, record.state.name)))
                self.repairs.made.add(CLOCK_SET_BACK)

    def _present(self, ids: Iterable[str]) -> dict[str, Record]:
        return {each: self.records[each] for each in ids if each in self.records}

    def _tmux_commands(self, ids: Collection[str], *, of_all: bool, fresh: bool, waiting: bool) -> str:
        """What to ask tmux, whether or not any file has changed."""
        if fresh:
            return "".join(map(self.capture, ids))
        recently = time.monotonic() - _HEARTBEAT
        if waiting and all(self._asked_at.get(each, -_HEARTBEAT) >= recently for each in ids):
            return ""
        return tmux.LIST_PANES if of_all else "".join(map(tmux.describe, ids))

    def _probes(
        self, records: dict[str, Record], *, urgent: bool = False, capture: bool = True
    ) -> list[Probe]:
        probes = []
        for each, record in records.items():
            then = self.capture(each) if capture else ""
            cap = _AGENT_CAP if self.harness(each).reports_turns else _PLAIN_CAP
            # The events are read before the log, so that the output which preceded each event is there too.
            probes.append(
                Probe(f"{self.folder(each)}/events", record.state.events.offset, None, then, urgent)
            )
            probes.append(Probe(self.log_path(each), record.state.output.offset, cap, then, urgent))
        return probes

    def _evidence(self, session_id: str, state: State, found: ReadResult, pane: Pane | None) -> Evidence:
        evidence = Evidence(skew=found.skew, pane=pane)
        if events := found.chunks.get(f"{self.folder(session_id)}/events"):
            if events.size > state.events.offset:
                evidence.events = events.data
            else:
                evidence.events_size = events.size
        if output := found.chunks.get(self.log_path(session_id)):
            evidence.output, evidence.log_size = output.data, output.size
            evidence.output_at = output.modified + found.skew
        return evidence

    def _note_pane(self, session_id: str, pane: Pane) -> None:
        self.hidden.pop(session_id, None)
        known = self.panes.get(session_id, pane)
        self.panes[session_id] = msgspec.structs.replace(pane, screen=pane.screen or known.screen)

    async def _update(
        self,
        before: dict[str, Record],
        found: ReadResult,
        panes: dict[str, Pane],
        *,
        asked_of_all: bool,
        checked: Collection[str] | None = None,
    ) -> bool:
        """Applies what was found to the records that it was asked for. True if any status changed.

        Where the evidence is in doubt, the host is checked and read once more. That second reading is final,
        and `checked` then names the sessions whose disappearance the host has looked into.
        """
        now, changed = time.time(), False
        final = checked is not None
        doubtful: dict[str, Record] = {}
        vanished: list[str] = []
        checks: list[Callable[[], Awaitable[None]]] = []
        for each, record in self._still_known(before).items():
            pane, harness = panes.get(each), self.harness(each)
            evidence = self._evidence(each, record.state, found, pane)
            if asked_of_all or evidence.is_news:
                self._asked_at[each] = time.monotonic()
                if pane:
                    self._note_pane(each, pane)
                evidence.gone = (pane is None or pane.dead) and not (final and each in self.hidden)
            state = advance(record.state, evidence, harness, self._settings, now)
            log = found.chunks.get(self.log_path(each))
            if checked is not None:
                if each in checked or not evidence.gone:  # the next refresh looks into one that has just gone
                    changed |= self._keep(each, record.state, state)
            elif evidence.gone and (pane or (record.live and state.process.exit_code is None)):
                # The exit may have been recorded after the files were read and before tmux was asked.
                doubtful[each] = record
                vanished.append(each)
                checks.append(partial(self.repairs.find_vanished, each, state, harness))
            elif pane and (
                (log and not log.modified) or not pane.piped or state.output.is_behind(pane.activity)
            ):
                # A status that rests on a broken log must not be seen, even for a moment.
                doubtful[each] = Record(record.recipe, state.with_log_checked(pane.activity))
                checks.append(partial(self.repairs.repair_log, each))
            elif pane and pane.screen is None and pane.id != record.state.process.pane_id:
                doubtful[each] = Record(record.recipe, state)  # another pane's screen was captured
            elif harness.reports_turns and state.has_unreported_dialog and not record.state.shows_dialog:
                # Its report may have been written after the files were read, and would then date the dialog anew.
                doubtful[each] = record
            else:
                changed |= self._keep(each, record.state, state)
        if not doubtful:
            return changed
        await gather(lambda check: check(), checks, limit=4)
        return await self._read_again(doubtful, checked=vanished) or changed

    def _keep(self, session_id: str, basis: State, state: State) -> bool:
        """Stores a state that was worked out from `basis`. True if its status is new."""
        current = self.records[session_id]
        old = current.state
        # Refreshes overlap. One that read less, or saw the session before it ended, must not undo another.
        revives = state.live and not old.live and state.process.started_at <= old.process.started_at
        if state == old or (old is not basis and (state.position < old.position or revives)):
            return False
        self.cache.put(Record(current.recipe, state))
        return state.verdict != old.verdict

    def _still_known(self, records: dict[str, Record]) -> dict[str, Record]:
        return {each: record for each, record in records.items() if each in self.records}

    async def _read_again(
        self, records: dict[str, Record], *, checked: Collection[str] | None = None
    ) -> bool:
        records = self._still_known(records)
        captures = "".join(
            tmux.capture(each, record.state.process.pane_id) for each, record in records.items()
        )
        found = await self.host.read(self._probes(records, capture=False), captures)
        return await self._update(
            records, found, tmux.parse_panes(self.host, found.tmux), asked_of_all=True, checked=checked
        )

    def _recipe_probe(self, session_id: str) -> Probe:
        return Probe(f"{self.folder(session_id)}/recipe.json", 0)

    def _recipe_in(self, found: ReadResult, session_id: str) -> Recipe | None:
        chunk = found.chunks.get(self._recipe_probe(session_id).path)
        try:
            return msgspec.json.decode(chunk.data if chunk else b"", type=Recipe)
        except msgspec.DecodeError:
            return None

    def _register(self, recipe: Recipe) -> None:
        known = self.records.get(recipe.id)
        self.cache.put(Record(recipe, known.state if known else State.unread(time.time())))

    async def _apply_news(self, news: dict[str, bool]) -> None:
        """Reads the sessions that the roster or tmux mentioned, and forgets those that were removed."""
        for each in (each for each, present in news.items() if not present):
            self.cache.remove(each)
            self.panes.pop(each, None)
        ids = [each for each, present in news.items() if present]
        for start in range(0, len(ids), _BATCH):
            batch = ids[start : start + _BATCH]
            await self.cache.load_ids(batch)
            found = await self.host.read([self._recipe_probe(each) for each in batch])
            recipes = {each: recipe for each in batch if (recipe := self._recipe_in(found, each))}
            self.foreign |= set(batch) - recipes.keys()
            for each in self.cache.unreadable & set(batch) - recipes.keys():
                self.cache.remove(each)
            for recipe in recipes.values():
                self._register(recipe)
            await self._read_again(self._present(recipes))
