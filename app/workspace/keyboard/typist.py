"""Typing in place: the keyboard goes to one agent while the workspace stays in view."""

import contextlib
import math
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream

from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.terminal import clipboard, keystrokes
from agentfactory.core.terminal.keystrokes import Stroke

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace


async def _batches(strokes: MemoryObjectReceiveStream[Stroke]) -> AsyncIterator[list[Stroke]]:
    async for first in strokes:
        waiting = strokes.statistics().current_buffer_used
        yield [first, *(strokes.receive_nowait() for _ in range(waiting))]


class Typist:
    def __init__(self, app: "Workspace") -> None:
        self._app = app
        self.session: Session | None = None
        self._strokes: MemoryObjectSendStream[Stroke] | None = None
        self._turn = anyio.Lock()

    def start(self, session: Session) -> None:
        self.stop()
        self._strokes, strokes = anyio.create_memory_object_stream[Stroke](math.inf)
        self.session = session
        self._app.spawn(self._run(self._app.fleet.agent(session), strokes))

    def stop(self) -> None:
        """What has been typed is still delivered."""
        if self._strokes:
            self._strokes.close()
        self.session = self._strokes = None

    async def finish(self) -> None:
        self.stop()
        with anyio.move_on_after(2):
            async with self._turn:
                pass

    def send(self, stroke: Stroke) -> None:
        for pane in self._app.view.panes():
            if pane.back:
                pane.scroll_back(-pane.back)
        # If the agent or its host has gone, keys are dropped: they must not turn into the workspace's own.
        with contextlib.suppress(anyio.BrokenResourceError):
            if self._strokes:
                self._strokes.send_nowait(stroke)

    def note(self, session: Session | None) -> str:
        """For the border of that session's pane."""
        if not (session and self.session and session.id == self.session.id):
            return ""
        connected = self._strokes and self._strokes.statistics().open_receive_streams
        state = ("typing" if connected else "link lost") if session.live else "it has ended"
        return f"{state} · {self._app.keymap.first('stop_typing')} leaves"

    async def _relay_copies(self, agent: SessionHandle) -> None:
        with contextlib.suppress(AfError):
            await clipboard.relay_copies(agent, self._app.copy_to_clipboard)

    async def _run(self, agent: SessionHandle, strokes: MemoryObjectReceiveStream[Stroke]) -> None:
        async with strokes, self._turn, anyio.create_task_group() as tasks:
            tasks.start_soon(self._relay_copies, agent)
            try:
                await keystrokes.type_into(agent, _batches(strokes))
            except (anyio.BrokenResourceError, BrokenPipeError):
                raise AfError(
                    f"the link to {agent.record.name} broke; the last keys may be missing"
                ) from None
            tasks.cancel_scope.cancel()
