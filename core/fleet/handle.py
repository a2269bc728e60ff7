"""A handle on one session, for operations to work with."""

import time
from typing import Protocol

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.agent_files import conversation_of
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.harness.schema import Harness
from agentfactory.core.hosts.base import Probe, ReadResult
from agentfactory.core.model.errors import AfError, NotFoundError
from agentfactory.core.model.pane import Pane
from agentfactory.core.model.recipe import Recipe
from agentfactory.core.model.session import Session
from agentfactory.core.shell.scripts import Reply, Value
from agentfactory.core.status.state import State
from agentfactory.core.store.records import Record
from agentfactory.core.text.output import last_output

_OUTPUT_LINES = 10


class Follower(Protocol):
    """Reads a file of the session's for its own ends."""

    def probe(self) -> Probe: ...

    def take(self, probe: Probe, found: ReadResult) -> None: ...


class SessionHandle:
    def __init__(self, host_sessions: HostSessions, session_id: str) -> None:
        self.host_sessions = host_sessions
        self.host = host_sessions.host
        self.id = session_id
        self.follower: Follower | None = None
        self.is_fresh = False  # the last `run_and_refresh` got its refresh; whoever relies on that clears it

    @property
    def record(self) -> Record:
        if self.id not in self.host_sessions.records:
            raise NotFoundError(f"session {self.id} has been removed")
        return self.host_sessions.records[self.id]

    @property
    def recipe(self) -> Recipe:
        return self.record.recipe

    @property
    def state(self) -> State:
        return self.record.state

    @property
    def harness(self) -> Harness:
        return self.host_sessions.harness(self.record.recipe.id)

    @property
    def conversation(self) -> str:
        return conversation_of(self.record, self.harness)

    @property
    def conversation_files(self) -> dict[str, int | None]:
        """Oldest first. Of a file that it has from a fork, only so many bytes are its own history."""
        format, file, source = self.harness.conversation, self.state.conversation, self.recipe.forked_from
        if not format:  # what its hooks reported, after what its harness found had been said before
            return dict.fromkeys(f"{self.session_folder}/{name}" for name in ("past", "events"))
        own = list(filter(None, (*file.earlier, file.path)))
        inherited = source.files if source else ()
        is_copied = own and format.forks_copy
        return dict(inherited[:-1] if is_copied else inherited) | dict.fromkeys(own)

    @property
    def pane(self) -> Pane | None:
        return self.host_sessions.panes.get(self.id) if self.record.live else None

    @property
    def screen(self) -> str:
        """As it was last captured, with its colours."""
        return (self.pane and self.pane.screen) or ""

    @property
    def session_folder(self) -> str:
        return self.host_sessions.session_folder(self.id)

    @property
    def session(self) -> Session:
        record, host_sessions = self.record, self.host_sessions
        recipe, state, spec = record.recipe, record.state, record.recipe.spec
        verdict, pane, live = state.verdict, host_sessions.panes.get(self.id), record.live
        waiting = verdict.status in ("awaiting-input", "done")
        first_branch = recipe.checkout.branch if recipe.checkout else ""
        # What a known agent leaves as it quits cleanly is only scraps of its screen.
        has_output = not live and not (state.activity.was_ready and state.process.exit_code == 0)
        output = last_output(state.output.tail, _OUTPUT_LINES) if has_output else ""
        queued = len(state.input.waiting_turns) + state.activity.queued if live else 0
        metadata = {
            "conversation": state.activity.conversation,
            "background": state.screen.match.background if live else "",
            "output": output if state.process.is_news else "",
            "queued": str(queued) if queued else "",
            "screen": state.screen.unread if state.is_unreadable else "",
            "resets": state.screen.match.resets if verdict.reason == "limit" else "",
        }
        return Session(
            id=self.id,
            name=record.name,
            definition=recipe.definition,
            harness=spec.harness,
            model=spec.model,
            command=recipe.command,
            work_dir=spec.work_dir,
            status=verdict.status,
            pid=state.process.pid,
            pgid=state.process.pgid,
            exit_code=None if live else state.process.exit_code,
            service=spec.service,
            log_path=recipe.log_path,
            started_at=state.process.started_at,
            last_active=max(state.output.real_at, state.process.started_at),
            ended_at=state.process.ended_at,
            metadata={key: value for key, value in metadata.items() if value},
            host=host_sessions.host.name,
            stale=live and (bool(host_sessions.problem) or self.id in host_sessions.hidden),
            project=spec.project or None,
            parent=recipe.parent,
            reason=verdict.reason,
            question=state.question if verdict.status == "awaiting-input" else None,
            seen=(state.outcomes.seen or not waiting) and not state.process.is_news,
            branch=(first_branch if state.activity.branch is None else state.activity.branch) or None,
            since=verdict.at,
            doing=state.activity.prompt or state.screen.title,
            reply=state.activity.reply,
            output=output,
            attached=live and pane is not None and pane.attached,
            meters=state.metering.meters.as_of(time.time()),
        )

    def require_live(self) -> None:
        name = self.record.name
        if not self.record.live:
            raise AfError(f"{name} has finished ({self.session.label}); see af logs {self.id}")
        if self.host_sessions.hidden.get(self.id) == "orphaned":
            raise AfError(f"{name} is still running, but its terminal has gone; af close {self.id} ends it")
        if self.id in self.host_sessions.hidden:
            raise AfError(f"{name} is running, but its tmux server's socket cannot be reached; see af doctor")

    async def refresh(self, *, fresh: bool = False, wait: float = 0) -> None:
        await self.host_sessions.refresh([self.id], fresh=fresh, wait=wait)

    async def read(self, name: str) -> bytes:
        """A file of the session's folder; nothing if it is missing."""
        path = f"{self.session_folder}/{name}"
        chunk = (await self.host.read([Probe(path, 0)])).chunks.get(path)
        return chunk.data if chunk else b""

    async def run(self, script: str, /, **inputs: Value) -> Reply:
        return await runner.run(self.host, script, id=self.id, **inputs)

    async def run_and_refresh(self, script: str, /, **inputs: Value) -> Reply:
        """In one round trip, which serves the `follower` too. The refresh has the screen."""
        also, self.is_fresh = [self.follower.probe()] if self.follower else [], False
        reply, found = await self.host_sessions.run_and_refresh(self.id, also, script, **inputs)
        if found and self.follower:
            self.follower.take(also[0], found)
        self.is_fresh = found is not None
        return reply

    async def note(self, kind: str, payload: str = "") -> None:
        """Appends an event to the session's file on its host."""
        await self.run("fleet/record", kind=kind, payload=payload)
