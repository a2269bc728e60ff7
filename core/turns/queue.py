"""A session's queue of turns: reads it, records the endings that no hook reports, and delivers the next turn.

An agent that gives no reply to a hook or in a conversation file is asked to write its answer to a `.result`
file and then to touch a `.done` file.
"""

import time
from collections.abc import Collection
from functools import partial
from weakref import WeakKeyDictionary

import anyio
import msgspec

from agentfactory.core.conversations.exchange import Exchange, find_exchange
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.agent_files import ConversationReader
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.hosts.base import Probe, ReadResult
from agentfactory.core.input.delivery import NotFreeError, deliver, prepare
from agentfactory.core.input.drafts import take_back_prompt
from agentfactory.core.input.keymap import Bindings
from agentfactory.core.input.keys import leave_modes
from agentfactory.core.model.errors import AfError, NotFoundError, SetupError
from agentfactory.core.model.session import MAX_RESULT
from agentfactory.core.status.verdict import next_change
from agentfactory.core.turns import progress, staging
from agentfactory.core.turns.ledger import ENDED_FIRST, TOO_LARGE, Ledger, Request, Run
from agentfactory.core.turns.turn import EndState, Turn

_REFRESH_EVERY = 0.5  # while a turn runs; an event or a result file ends the pause sooner
# The `.done` file is empty, so no change of size reveals it. It is polled for a while after the `.result`
# file has grown.
_DONE_POLL, _DONE_FOLLOWS = 0.04, 3.0
# How long a turn that another process asked for is left to that process, before this one delivers it.
_LEFT_TO_ASKER = 1.0
_KEYS_LAST = 2.0  # how long the key map that was read with the queuing of a turn serves for its delivery
_JUST_NOW = 0.02  # how long the screen that was read with it does
_ledgers: WeakKeyDictionary[HostSessions, dict[str, Ledger]] = WeakKeyDictionary()


def _ledger(handle: SessionHandle, *, whole: bool = False) -> Ledger:
    """Unless it must be `whole`, it begins at the latest turn, so that old results are not read again."""
    known = _ledgers.setdefault(handle.host_sessions, {})
    if len(known) > len(handle.host_sessions.records):
        for removed in known.keys() - handle.host_sessions.records.keys():
            del known[removed]
    if handle.id not in known or (whole and known[handle.id].start):
        as_typed = partial(prepare, delivery=handle.harness.delivery, literal=True)
        known[handle.id] = Ledger(
            handle.id, handle.harness, as_typed, 0 if whole else handle.state.input.turns_from
        )
    return known[handle.id]


class TurnQueue:
    """One session's turns. Many processes, on any machines, may work on them at once: the host decides races."""

    def __init__(self, engine: Engine, handle: SessionHandle) -> None:
        self.engine = engine
        self.handle = handle
        self.ledger = _ledger(handle)
        self._readers: dict[tuple[str, str], ConversationReader] = {}  # by turn and path
        self._result_size, self._result_at = 0, 0.0
        handle.follower = self
        self._keys: Bindings | None = None
        self._queued_at = 0.0
        self._next_id, self._next_since = (
            "",
            0.0,
        )  # the turn that is first in line, and since when it could go

    @property
    def _by_file(self) -> bool:
        """Whether the agent has to be asked for a result file, as where its hooks are switched off."""
        harness, activity = self.handle.harness, self.handle.state.activity
        has_silent_hooks = harness.reports_start and not activity.has_reported
        return not harness.conversation and (not harness.hooks_give_replies or has_silent_hooks)

    def _reason_to_wait(self) -> str:
        ends = [turn.ended_at or 0 for turn in self.ledger.turns.values() if turn.state == "done"]
        handle, settings = self.handle, self.engine.settings
        return progress.reason_to_wait(
            handle.state, handle.harness, settings, time.time(), max(ends, default=0)
        )

    def view(self, turn_id: str) -> Turn:
        """A turn, with what the last refresh says of it if it is open."""
        turn, handle = self.ledger.turns[turn_id], self.handle
        state, detail = turn.state, turn.detail
        if state == "running" and handle.state.events.offset >= self.ledger.offset:
            state, detail = progress.running_state(handle.state, self.engine.settings, time.time())
        elif state == "queued" and (first := self.ledger.next):
            detail = self._reason_to_wait() if first.id == turn_id else f"turn {first.id} comes first"
        return msgspec.structs.replace(
            turn, name=handle.record.name, host=handle.host.name, state=state, detail=detail
        )

    def probe(self) -> Probe:
        # A refresh reads the same file from another place, so this has to be another path.
        return Probe(f"{self.handle.session_folder}/./events", self.ledger.offset, urgent=True)

    def take(self, probe: Probe, found: ReadResult) -> None:
        if (
            events := found.chunks.pop(probe.path, None)
        ) and events.size > self.ledger.offset >= probe.offset:
            # Another task may have read some of this meanwhile.
            self.ledger.feed(events.data[self.ledger.offset - probe.offset :], found.skew)

    async def _catch_up(self) -> None:
        """After a script that was run with a refresh, which as a rule has read the events."""
        if not self.handle.is_fresh or self.ledger.has_numbered:
            await self.read()

    async def read(self, wait: float = 0) -> None:
        """Takes in new events. With `wait`, it first waits that long for one, or for a result file."""
        probes = [own := self.probe()]
        if wait and self._by_file and self.ledger.run:
            probes.append(
                Probe(
                    staging.turn_file(self.handle, self.ledger.run.id, "result"),
                    self._result_size,
                    0,
                    urgent=True,
                )
            )
        if wait and (conversation := self.handle.state.conversation).path:
            probes.append(Probe(conversation.path, conversation.offset, 0, urgent=True))
        found = await self.handle.host.read(probes, wait=wait)
        if (events := found.chunks.get(own.path)) and events.size < own.offset:
            _ledgers[self.handle.host_sessions].pop(self.handle.id, None)
            raise NotFoundError(f"session {self.handle.id} has been removed, and its turns with it")
        self.take(own, found)
        # An agent whose file marks no end of a turn is watched closely once the file has grown.
        if not self.handle.harness.records("ended"):
            for result in found.chunks.values():
                self._result_size, self._result_at = result.size, time.monotonic()
        if self.ledger.has_numbered:
            await self.read_all()

    async def read_all(self) -> None:
        """Takes in the earlier turns too."""
        if self.ledger.start:
            self.ledger = _ledger(self.handle, whole=True)
            await self.read()
            await self._end_earlier()

    async def queue(self, request: Request) -> None:
        self._keys = await staging.queue(self.handle, request, self.engine.settings.send_delay)
        self._queued_at = time.monotonic()
        await self._catch_up()

    async def _end(self, turn_id: str, ending: EndState, text: str) -> None:
        await self.handle.run_and_refresh(
            "fleet/record", kind="turn-ended", payload=f"{turn_id} {ending} {text}"
        )
        await self._catch_up()

    async def _collect(self, run: Run | None) -> None:
        if not (self._by_file and run):
            return
        if run.signalled or await runner.exists(
            self.handle.host, staging.turn_file(self.handle, run.id, "done")
        ):
            await self.handle.run("turns/collect", turn=run.id, limit=MAX_RESULT, too_large=TOO_LARGE)
            await self.read()

    async def _exchange(self, run: Run) -> Exchange:
        """What the agent's conversation has on this turn, as of the last refresh or later."""
        handle, current = self.handle, self.handle.state.conversation
        if not (format := handle.harness.conversation):
            return Exchange()
        unfinished = Exchange()
        for path in filter(None, dict.fromkeys([*run.files, current.path])):
            if is_new := (run.id, path) not in self._readers:
                self._readers[run.id, path] = ConversationReader(handle.host, format, path, run.since)
            reader = self._readers[run.id, path]
            if is_new or (path == current.path and reader.offset < current.offset):
                await reader.read()
            entries = (each for each in reader.entries if each.at < run.until)
            exchange = find_exchange(entries, run.prompt, run.since, merges=handle.harness.delivery.merges)
            if exchange.ending:
                return exchange
            # The file may have moved in mid-turn, as when the agent enters a worktree.
            unfinished = exchange if exchange.taken else unfinished
        return unfinished

    async def _end_unreported(self, run: Run) -> None:
        handle, state = self.handle, self.handle.state
        exchange = await self._exchange(run)
        ending = progress.unreported_ending(
            state, handle.harness, self.engine.settings, time.time(), run, exchange, by_file=self._by_file
        )
        if ending and self.ledger.run is run:
            if state.was_refused:
                await take_back_prompt(handle, run.prompt)
            await self._end(run.id, *ending)
            self._readers.clear()

    async def _end_earlier(self) -> None:
        """Writes down the endings of the turns that the host went through by itself."""
        for run, _ in list(self.ledger.earlier.values()):
            await self._collect(run)
            exchange = await self._exchange(run)
            file = self.handle.state.conversation
            is_searched_for = self.handle.harness.conversation and file.next_search != float("inf")
            if run.id in self.ledger.earlier and (exchange.taken or not is_searched_for):
                await self._end(run.id, *progress.earlier_ending(exchange))

    async def settle(self) -> None:
        """Writes down the endings that the last refresh shows."""
        handle = self.handle
        if self.ledger.offset < handle.state.events.offset:
            await self.read()
        await self._end_earlier()
        await self._collect(self.ledger.run)
        # A status from before the delivery says nothing about the turn.
        if (run := self.ledger.run) and (
            handle.state.events.offset == self.ledger.offset or run.was_cut_off or not handle.record.live
        ):
            await self._end_unreported(run)
        if not handle.record.live:
            while turn := self.ledger.next:
                await self._end(turn.id, "failed", f"{ENDED_FIRST} ({handle.session.label})")
                if self.ledger.next is turn:
                    raise SetupError(f"cannot record the end of turn {turn.id}; see af doctor")

    async def deliver_next(self, own: Collection[str]) -> None:
        """Delivers the first turn in the queue if the agent is free."""
        turn = self.ledger.next
        if not turn or turn.state != "queued":
            return
        if not self.handle.state.in_turn:
            await leave_modes(self.handle)
        if self._reason_to_wait():
            return
        if self._next_id != turn.id:
            self._next_id, self._next_since = turn.id, time.monotonic()
        if turn.id not in own and time.monotonic() - self._next_since < _LEFT_TO_ASKER:
            return
        if not (self.handle.is_fresh and time.monotonic() - self._queued_at < _JUST_NOW):
            await self.handle.refresh(fresh=True)
        if self._reason_to_wait():
            return
        try:
            await deliver(
                self.engine,
                self.handle,
                turn.prompt,
                literal=True,
                confirm=False,
                purpose="turn",
                tag=turn.id,
                postscript=staging.postscript(self.handle, turn.id) if self._by_file else "",
                keys=self._keys if time.monotonic() - self._queued_at < _KEYS_LAST else None,
            )
        except NotFreeError:
            return
        except SetupError:
            raise
        except AfError as error:
            await self.read()
            # If it is no longer queued, it was typed after all, by this process or another, and must not fail.
            if self.ledger.turns[turn.id].state == "queued":
                await self._end(turn.id, "failed", str(error))
        await self._catch_up()

    async def pause(self) -> None:
        """Waits a while for news. Watching only the events keeps this cheap however fast the agent prints."""
        handle, run = self.handle, self.ledger.run
        if not run and not handle.state.working:
            await anyio.sleep(0.02)
            return await handle.refresh(wait=_REFRESH_EVERY)
        imminent = time.monotonic() - self._result_at < _DONE_FOLLOWS
        due = next_change(handle.state, handle.harness, self.engine.settings, time.time())
        await self.read(wait=min(due + 0.005, _DONE_POLL if imminent else _REFRESH_EVERY))
        if self.ledger.run is run:
            # Unlike a plain refresh, one that waits asks tmux only if something has changed.
            await handle.refresh(wait=0.001)
        return None
