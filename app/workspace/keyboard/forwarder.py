"""Typing in place: the keyboard goes to one agent while the workspace stays in view."""

import contextlib
import math
from collections.abc import AsyncIterator

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream

from agentfactory.app.workspace.interfaces import Terminal, Ui
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.app.workspace.state.fleet import FleetState
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.terminal import clipboard, keystrokes
from agentfactory.core.terminal.keystrokes import Stroke


async def _batches(strokes: MemoryObjectReceiveStream[Stroke]) -> AsyncIterator[list[Stroke]]:
    async for first in strokes:
        waiting = strokes.statistics().current_buffer_used
        yield [first, *(strokes.receive_nowait() for _ in range(waiting))]


class KeyForwarder:
    def __init__(self, fleet: FleetState, keymap: Keymap, ui: Ui, terminal: Terminal) -> None:
        self._fleet = fleet
        self._keymap = keymap
        self._ui = ui
        self._terminal = terminal
        self.session: Session | None = None
        self._strokes: MemoryObjectSendStream[Stroke] | None = None
        self._delivering = anyio.Lock()

    def start(self, session: Session) -> None:
        self.stop()
        self._strokes, strokes = anyio.create_memory_object_stream[Stroke](math.inf)
        self.session = session
        self._ui.spawn(self._run(self._fleet.agent(session), strokes))

    def stop(self) -> None:
        """Stops taking keys. Those already typed are still delivered."""
        if self._strokes:
            self._strokes.close()
        self.session = self._strokes = None

    async def finish(self) -> None:
        self.stop()
        with anyio.move_on_after(2):
            async with self._delivering:
                pass

    def send(self, stroke: Stroke) -> None:
        # If the agent or its host has gone, drop the key. Acting on it here could close or kill a session.
        with contextlib.suppress(anyio.BrokenResourceError):
            if self._strokes:
                self._strokes.send_nowait(stroke)

    def note(self, session: Session | None) -> str:
        """The text for the border of the session's pane, or "" if keys are not going to that session."""
        if not (session and self.session and session.id == self.session.id):
            return ""
        connected = self._strokes and self._strokes.statistics().open_receive_streams
        state = ("typing" if connected else "link lost") if session.live else "it has ended"
        return f"{state} · {self._keymap.main_key('stop_typing')} leaves"

    async def _relay_copies(self, agent: SessionHandle) -> None:
        with contextlib.suppress(AfError):
            await clipboard.relay_copies(agent, self._terminal.copy_to_clipboard)

    async def _run(self, agent: SessionHandle, strokes: MemoryObjectReceiveStream[Stroke]) -> None:
        async with strokes, self._delivering, anyio.create_task_group() as tasks:
            tasks.start_soon(self._relay_copies, agent)
            try:
                await keystrokes.type_into(agent, _batches(strokes))
            except (anyio.BrokenResourceError, BrokenPipeError):
                raise AfError(
                    f"the link to {agent.record.name} broke; the last keys may be missing"
                ) from None
            tasks.cancel_scope.cancel()
