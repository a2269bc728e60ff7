"""Decides who gets a key: the agent that is being typed to, the view's actions, or the focused text field."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import anyio
from textual import events
from textual.app import App
from textual.widget import Widget

from agentfactory.app.workspace import textual_adapter
from agentfactory.app.workspace.interfaces import Terminal
from agentfactory.app.workspace.keyboard.driver import KeyInput
from agentfactory.app.workspace.keyboard.forwarder import KeyForwarder
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.app.workspace.popups.popup import Popup
from agentfactory.app.workspace.view import View
from agentfactory.core.terminal.keystrokes import Stroke


async def _edit(field: Widget, event: events.Event) -> None:
    handled = anyio.Event()
    event.stop()
    textual_adapter.forward_event(field, event)
    if field.call_later(handled.set):
        with anyio.move_on_after(1):
            await handled.wait()


@dataclass(frozen=True)
class KeyRouter:
    app: App[None]
    keymap: Keymap
    forwarder: KeyForwarder
    terminal: Terminal
    current_view: Callable[[], View]

    async def route(self, typed: KeyInput) -> None:
        """Returns only when the key has had its whole effect, so that fast typing cannot overtake a popup."""
        event, key, field = typed.event, typed.key, self.app.focused
        if self.terminal.handed_over:
            return
        if self.forwarder.session and not isinstance(self.app.screen, Popup):
            await self._forward(typed)
            return
        if not field and re.fullmatch("\x1b[ -~]", typed.stroke.text) and not self.keymap.binds(key):
            # Over a slow link, Escape and the next key arrive as one Alt key.
            for part in typed.stroke.text:
                await self.route(KeyInput.of(Stroke(part)))
            return
        if isinstance(event, events.Key):
            is_text = field and field.check_consume_key(event.key, event.character)
            if not is_text and await self._run_binding(event, key):
                return
        if event and field:
            await _edit(field, event)

    async def _forward(self, typed: KeyInput) -> None:
        view = self.current_view()
        if typed.key in self.keymap.keys["stop_typing"]:
            await view.perform("stop_typing")
            return
        for pane in view.panes():
            if pane.back:
                pane.scroll_back(-pane.back)
        self.forwarder.send(typed.stroke)

    async def _run_binding(self, event: events.Key, key: str) -> bool:
        if isinstance(self.app.screen, View) and await self.app.screen.press(key):
            return True
        return await textual_adapter.run_bindings(self.app, event.key)
