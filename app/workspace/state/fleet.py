"""The sessions as the workspace knows them."""

import time
from collections.abc import Callable

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview, triage

SNOOZE = 600.0


class FleetState:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.sessions: dict[str, Session] = {}  # oldest first
        self.with_finished = False
        # Ids that the user closed or killed here; they leave the list at once.
        self.ended_here: set[str] = set()
        self._snoozed: dict[str, tuple[float, float]] = {}  # by id: when the wait began, and the snooze's end
        self._finished: dict[str, tuple[object, Session]] = {}
        self._kept: set[str] = set()

    def now(self) -> float:
        return time.time()

    def agent(self, session: Session) -> SessionHandle:
        return SessionHandle(self.engine.on_host(session.host), session.id)

    def has_history(self, session: Session) -> bool:
        return self.engine.catalog.for_session(session.harness).has_history

    async def show_finished(self, wanted: bool) -> None:
        await self.engine.load(live=not wanted)
        await triage.load_newly_ended(self.engine)
        self.with_finished = wanted
        self._kept.clear()
        self.update()

    def keep(self, session: Session) -> None:
        """Keeps a session listed after it ends, so that one that fails at once can still be seen."""
        self._kept.add(session.id)

    def update(self) -> None:
        sessions = overview.known_sessions(self.engine)
        self._kept |= {each.id for each in (*sessions, *triage.newly_ended(self.engine))}
        for host_sessions in self.engine.by_host.values():
            for each in host_sessions.records if self.with_finished else self._kept - self.ended_here:
                if (record := host_sessions.records.get(each)) and not record.live:
                    if self._finished.get(each, (None,))[0] is not record:
                        self._finished[each] = record, SessionHandle(host_sessions, each).session
                    sessions.append(self._finished[each][1])
        self.sessions = {each.id: each for each in sorted(sessions, key=lambda each: each.started_at)}

    async def watch(self, changed: Callable[[], object]) -> None:
        await overview.watch(self.engine, changed)

    def snooze(self, session: Session) -> None:
        self._snoozed[session.id] = session.since, self.now() + SNOOZE

    def waiting(self) -> list[Session]:
        """The sessions that need the user and are not snoozed, most urgent first."""

        def snoozed(session: Session) -> bool:
            since, until = self._snoozed.get(session.id, (0, 0))
            return since == session.since and self.now() < until

        return [each for each in triage.in_inbox_order(self.sessions.values()) if not snoozed(each)]
