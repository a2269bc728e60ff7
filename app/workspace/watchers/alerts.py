"""Shows alerts in this terminal: toasts, the title, the bell and desktop notifications."""

import contextlib
import os
from collections.abc import Callable, Iterable

import anyio

from agentfactory.app.workspace.interfaces import Terminal, Ui
from agentfactory.app.workspace.state.fleet import FleetState
from agentfactory.core.alerts.dispatcher import AlertDispatcher
from agentfactory.core.alerts.policy import REPLY_DELAY, Alert, AlertPolicy, is_redrawing
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.session import Session
from agentfactory.widgets.status import badge

_MOST_TOASTS = 3  # more sessions than this share one toast


def desktop_notification(title: str, body: str, *, inside_tmux: bool) -> str:
    """The escape code that asks the terminal for a notification, which works over SSH too."""
    title, body = title.replace(";", ","), body.replace(";", ",")
    if os.environ.get("VTE_VERSION") or os.environ.get("TERM", "").startswith(("foot", "rxvt")):
        code = f"\x1b]777;notify;af: {title};{body}\x07"
    else:
        code = f"\x1b]9;af: {title}: {body}\x07"
    return f"\x1bPtmux;\x1b{code}\x1b\\" if inside_tmux else code


class AlertPresenter:
    def __init__(
        self,
        engine: Engine,
        fleet: FleetState,
        ui: Ui,
        terminal: Terminal,
        wants_toast: Callable[[Session], bool],
    ) -> None:
        self._fleet = fleet
        self._ui = ui
        self._terminal = terminal
        self._wants_toast = wants_toast
        self._settings = engine.settings.notify
        self._inside_tmux = engine.caller.inside_tmux
        self._policy = AlertPolicy(fleet.now())
        self._dispatcher = AlertDispatcher(engine, ui.spawn)
        self._toasts: dict[str, str] = {}  # the title of each session's toast, by session id
        self._count: int | None = None

    def update(self) -> None:
        waiting = self._fleet.waiting()
        alert, standing, postponed = self._policy.decide(waiting, self._fleet.now(), self._is_redrawing)
        if postponed:
            self._ui.spawn(self._update_later(), only="alerts")
        self.retract(self._toasts.keys() - standing)
        if alert:
            self._show_toasts(alert)
            self._signal_terminal(alert)
            self._ui.spawn(gather(self._dispatcher.dispatch, alert.sessions))
        if len(waiting) != self._count:
            self._count = len(waiting)
            self.write_title()

    async def _update_later(self) -> None:
        await anyio.sleep(REPLY_DELAY)
        self.update()

    def _is_redrawing(self, session_id: str) -> bool:
        session = self._fleet.sessions.get(session_id)
        return session is not None and is_redrawing(self._fleet.agent(session), self._fleet.now())

    def retract(self, ids: Iterable[str] | None = None) -> None:
        """Takes down the toasts about these sessions, or about all sessions."""
        for each in list(self._toasts if ids is None else ids):
            if title := self._toasts.pop(each, ""):
                self._ui.dismiss_toasts(title)

    def write_title(self) -> None:
        title = f"({self._count}) af" if self._count else "af"
        self._terminal.write(f"\x1b]2;{title}\x07")

    def _show_toasts(self, alert: Alert) -> None:
        sessions = [each for each in alert.sessions if self._wants_toast(each)]
        if len(sessions) > _MOST_TOASTS:
            self._show_toast(alert, alert.title, sessions)
        elif not self._terminal.handed_over:
            for each in sessions:
                self.retract([each.id])
                single = Alert([each])
                self._show_toast(single, f"{badge(each).glyph} {single.title}", [each])

    def _show_toast(self, alert: Alert, title: str, about: list[Session]) -> None:
        self._toasts |= {each.id: title for each in about}
        self._ui.show_toast(alert.body, "warning" if alert.urgent else "information", title)

    def _signal_terminal(self, alert: Alert) -> None:
        if alert.rings_bell(self._settings):
            self._terminal.write("\a")
        if alert.notifies_desktop(self._settings, focused=self._terminal.is_focused):
            code = desktop_notification(alert.title, alert.body, inside_tmux=self._inside_tmux)
            if self._terminal.handed_over and alert.urgent:
                # The driver writes nothing while another program has the terminal.
                with contextlib.suppress(OSError):
                    os.write(1, code.encode())
            else:
                self._terminal.write(code)
