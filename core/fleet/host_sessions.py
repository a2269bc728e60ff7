"""One host's sessions, and the refresh that brings them up to date."""

import contextlib
import re
import time
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import msgspec

from agentfactory.core.config.settings import Settings
from agentfactory.core.fleet import branches, runner, tmux
from agentfactory.core.fleet.cache import SessionCache
from agentfactory.core.fleet.notify_url import NotifyUrl
from agentfactory.core.fleet.repairs import CLOCK_SET_BACK
from agentfactory.core.fleet.snapshot import Background, Snapshot
from agentfactory.core.fleet.updater import Updater
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.hosts.base import Host, Probe, ReadResult
from agentfactory.core.model.errors import SetupError, UnreachableError
from agentfactory.core.model.recipe import Recipe
from agentfactory.core.shell.scripts import Reply, Value
from agentfactory.core.status.state import State
from agentfactory.core.status.verdict import next_change
from agentfactory.core.store.records import Record, Records

# A refresh that waits asks tmux this often, even when no file has changed.
_HEARTBEAT = 10.0
_BATCH = 500
_ROSTER_LINE = re.compile(rb"([+-])([a-z0-9]{6})\n")


class _Plan(NamedTuple):
    """What a refresh asks of the host, and the records that it starts from."""

    before: dict[str, Record]
    probes: list[Probe]
    tmux: str


class HostSessions:
    def __init__(
        self, host: Host, stored: Records, catalog: Catalog, settings: Settings, *, essential: bool
    ) -> None:
        self.host = host
        # If an essential host fails, so does the command. Any other only has its sessions marked stale.
        self.essential = essential
        self.problem = ""  # why the last refresh failed
        self.cpu_time = 0.0  # seconds that the last refresh took
        self.foreign: set[str] = set()  # af's panes that have no recipe in this data folder
        self.background: Background | None = None  # whose watch may save a round trip
        self.listed_at = 0.0  # when the last refresh of all sessions began, on the monotonic clock
        self.due_at = 0.0  # when time alone could change what that one found
        self.notify_url = NotifyUrl(host, settings)
        self.cache = SessionCache(stored)
        self.records = self.cache.records
        updater = self._updater = Updater(host, self.cache, catalog, settings)
        self.panes, self.repairs, self.hidden = updater.panes, updater.repairs, updater.repairs.hidden
        self.session_folder, self.log_path = updater.session_folder, updater.log_path
        self.harness, self.capture = updater.harness, updater.capture
        self._settings = settings
        self._wake_size = 0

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
            await self.notify_url.update()
            if not (fresh or wait) and await self._take_snapshot(ids):
                return
            began, plan = time.monotonic(), await self._plan(ids, fresh=fresh, waiting=bool(wait))
            wait = wait and min(wait, self._next_change(plan.before) + 0.005)
            found = await self.host.read(plan.probes, plan.tmux, wait=wait, poll_every=poll_every)
            await self._take_in(plan, found, waited=bool(wait))
        if ids is None:
            self.listed_at = max(self.listed_at, began)
            self.due_at = time.time() + self._next_change(self._present(self.live_ids()))

    async def run_and_refresh(
        self, session_id: str, also: list[Probe], script: str, /, **inputs: Value
    ) -> tuple[Reply, ReadResult | None]:
        """Runs a session's script, and in the same round trip refreshes it with its screen, and reads `also`.

        Once the script has run, its reply is given whatever becomes of the rest.
        """
        with self._noting_problems():
            plan = await self._plan([session_id], fresh=True)
            probes = plan.probes + also
            reply, found = await runner.run_and_read(
                self.host, probes, plan.tmux, script, id=session_id, **inputs
            )
        with contextlib.suppress(SetupError), self._noting_problems():
            found = found or await self.host.read(probes, plan.tmux)
            await self._take_in(plan, found)
            return reply, found
        return reply, None

    async def run_announcing(self, recipe: Recipe, script: str, /, **inputs: Value) -> Reply:
        """As `run_and_refresh`, for a script that replies `ok` once it has put this recipe on the roster.

        Discovering the recipe from the roster would take three round trips more.
        """
        await self.cache.load_ids([recipe.id])
        with self._noting_problems():
            plan = await self._plan([], fresh=True, announced=self._with_recipe(recipe))
            reply, found = await runner.run_and_read(
                self.host, plan.probes, plan.tmux, script, id=recipe.id, **inputs
            )
            if reply.word == "ok":
                self.cache.put(self._with_recipe(recipe))
                await self._take_in(
                    plan, found or await self.host.read(plan.probes, plan.tmux), expected=recipe
                )
        return reply

    def offsets(self) -> list[tuple[str, int]]:
        """How far each file of the live sessions has been read."""
        return [probe[:2] for probe in self._updater.probes(self._present(self.live_ids()), capture=False)]

    def snapshot(self, ids: Collection[str], *, screens: bool) -> Snapshot:
        panes = {
            each: pane if screens else msgspec.structs.replace(pane, screen=None)
            for each, pane in self.panes.items()
            if each in ids
        }
        return Snapshot(self._present(ids), panes, dict(self.hidden))

    async def _take_snapshot(self, ids: Collection[str] | None) -> bool:
        if not self.background:
            return False
        if ids is None:
            await self.cache.load(live=True)
        before = self._present(self.live_ids() if ids is None else ids)
        found = await self.background.snapshot(self.host.name, before, ids is None, await self.cache.offset())
        if not found:
            return False
        snapshot = msgspec.msgpack.decode(found, type=Snapshot)
        if snapshot.problem:
            raise UnreachableError(snapshot.problem)
        await self.host.connect()
        self.problem = ""
        self._updater.adopt(before, snapshot)
        return True

    def _next_change(self, records: dict[str, Record]) -> float:
        now = time.time()
        changes = (
            next_change(record.state, self.harness(each), self._settings, now)
            for each, record in records.items()
        )
        return min(changes, default=float("inf"))

    @contextlib.contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except UnreachableError as error:
            self.problem = str(error)
            raise

    async def _plan(
        self,
        ids: Collection[str] | None,
        *,
        fresh: bool,
        waiting: bool = False,
        announced: Record | None = None,
    ) -> _Plan:
        await self.host.connect()
        if ids is None:
            await self.cache.load(live=True)
        ids_now = self.live_ids() if ids is None else ids
        self._distrust_future(ids_now)
        before = self._present(ids_now)
        probes = [Probe(self._fleet_file("roster"), await self.cache.offset())]
        if ids is None:
            probes.append(Probe(self._fleet_file("wake"), self._wake_size, cap=0, urgent=True))
        if announced:
            before[announced.recipe.id] = announced
            probes.append(self._recipe_probe(announced.recipe.id))
        probes += self._updater.probes(before, urgent=ids is not None, capture=not fresh)
        return _Plan(
            before, probes, self._tmux_commands(before, of_all=ids is None, fresh=fresh, waiting=waiting)
        )

    def _fleet_file(self, name: str) -> str:
        return f"{self.host.data_dir}/sockets/{self.host.socket}/{name}"

    async def _take_in(
        self, plan: _Plan, found: ReadResult, *, waited: bool = False, expected: Recipe | None = None
    ) -> None:
        before, _, script = plan
        began = time.thread_time()
        panes = tmux.parse_panes(self.host, found.tmux)
        if script == tmux.LIST_PANES and not panes and not waited:
            await runner.tmux_version(self.host)  # an old tmux shows no panes, too
        self.problem = ""
        if wake := found.chunks.get(self._fleet_file("wake")):
            self._wake_size = wake.size
        status_changed = await self._updater.update(before, found, panes, all_panes_listed=bool(script))
        self.cpu_time = time.thread_time() - began

        # Each session that has come or changed (True), or has been removed (False).
        news = {each: True for each in panes if each not in before and each not in self.foreign}
        news |= dict.fromkeys(self.cache.unreadable, True)
        if lines := found.chunks.get(self._fleet_file("roster")):
            news |= {each.decode(): sign == b"+" for sign, each in _ROSTER_LINE.findall(lines.data)}
        if expected and news.get(expected.id) and self._recipe_in(found, expected.id) == expected:
            del news[expected.id]
        await self._apply_news(news)
        if lines:
            self.cache.move_to(lines.size)
        if await branches.follow_moves(self) or status_changed or not waited or self.cache.save_is_due:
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
        if waiting and all(self._updater.asked_at.get(each, -_HEARTBEAT) >= recently for each in ids):
            return ""
        return tmux.LIST_PANES if of_all else "".join(map(tmux.describe, ids))

    def _recipe_probe(self, session_id: str) -> Probe:
        return Probe(f"{self.session_folder(session_id)}/recipe.json", 0)

    def _recipe_in(self, found: ReadResult, session_id: str) -> Recipe | None:
        chunk = found.chunks.get(self._recipe_probe(session_id).path)
        try:
            return msgspec.json.decode(chunk.data if chunk else b"", type=Recipe)
        except msgspec.DecodeError:
            return None

    def _with_recipe(self, recipe: Recipe) -> Record:
        known = self.records.get(recipe.id)
        return Record(recipe, known.state if known else State.unread(time.time()))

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
                self.cache.put(self._with_recipe(recipe))
            await self._updater.read_and_update(self._present(recipes))
