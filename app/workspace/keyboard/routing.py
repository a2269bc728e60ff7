"""Who gets a key: the agent being typed to, the view's actions, or the text field."""

import re
from typing import TYPE_CHECKING

import anyio
from textual import events
from textual.widget import Widget

from agentfactory.app.workspace.keyboard.driver import Typed
from agentfactory.app.workspace.popups.popup import Popup
from agentfactory.app.workspace.views.view import View
from agentfactory.core.terminal.keystrokes import Stroke

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace


async def _is_bound(app: "Workspace", event: events.Key, key: str) -> bool:
    if isinstance(app.screen, View) and await app.screen.press(key):
        return True
    return await app._check_bindings(event.key, priority=True) or await app._check_bindings(event.key)


async def _edit(field: Widget, event: events.Event) -> None:
    handled = anyio.Event()
    event.stop()
    field._forward_event(event)
    if field.call_later(handled.set):
        with anyio.move_on_after(1):
            await handled.wait()


async def route(app: "Workspace", typed: Typed) -> None:
    """Each key has had its whole effect before the next is looked at, however fast they come."""
    event, key, field = typed.event, typed.key, app.focused
    if app.away:
        return
    if app.typist.session and not isinstance(app.screen, Popup):
        if key in app.keymap.keys["stop_typing"]:
            await app.view.perform("stop_typing")
        else:
            app.typist.send(typed.stroke)
        return
    if not field and re.fullmatch("\x1b[ -~]", typed.stroke.text) and not app.keymap.binds(key):
        # Over a slow link, Escape and the next key arrive as one Alt key.
        for part in typed.stroke.text:
            await route(app, Typed.of(Stroke(part)))
        return
    if isinstance(event, events.Key):
        is_text = field and field.check_consume_key(event.key, event.character)
        if not is_text and await _is_bound(app, event, key):
            return
    if event and field:
        await _edit(field, event)
