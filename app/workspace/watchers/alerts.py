"""Telling the user, once, that an agent has come to need them. A finished turn is calm; a blocked agent is loud."""

import contextlib
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import anyio

from agentfactory.app.workspace.state.queue import same_need
from agentfactory.app.workspace.watchers.herald import Herald
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.session import Session
from agentfactory.core.text.display import one_line
from agentfactory.widgets.status import badge, gist, headline

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace

_COLLECTED_WITHIN = 0.7  # a reply that the agent which asked for it collects needs nobody
_REDRAW = 3.0
_MOST_TOASTS = 3


def desktop_notification(title: str, body: str) -> str:
    """The terminal shows it, so it works over SSH too."""
    title, body = title.replace(";", ","), body.replace(";", ",")
    if os.environ.get("VTE_VERSION") or os.environ.get("TERM", "").startswith(("foot", "rxvt")):
        code = f"\x1b]777;notify;af: {title};{body}\x07"
    else:
        code = f"\x1b]9;af: {title}: {body}\x07"
    return f"\x1bPtmux;\x1b{code}\x1b\\" if os.environ.get("TMUX") else code


class Alerts:
    def __init__(self, app: "Workspace") -> None:
        self._app = app
        self._settings = app.engine.settings.notify
        self._herald = Herald(app)
        self._began = app.fleet.now()
        self._told: dict[str, Session] = {}
        self._toasts: dict[str, str] = {}  # their titles
        self._count: int | None = None

    def update(self) -> None:
        fleet = self._app.fleet
        waiting = fleet.waiting()
        due = [each for each in waiting if each.blocked or fleet.now() - each.since >= _COLLECTED_WITHIN]
        if len(due) < len(waiting):
            self._app.spawn(self._look_again(), only="alerts")
        news = [each for each in due if self._is_news(each)]
        kept = {each: told for each, told in self._told.items() if self._is_redrawing(each)}
        self._told = kept | {each.id: each for each in due}
        self.retract(self._toasts.keys() - self._told.keys())
        if news:
            self._announce(news)
        if len(waiting) != self._count:
            self._count = len(waiting)
            self.retitle()

    def _is_redrawing(self, session_id: str) -> bool:
        """While an agent redraws at a new size, its dialog can vanish for a moment or read differently."""
        fleet = self._app.fleet
        if not (session := fleet.sessions.get(session_id)):
            return False
        state = fleet.agent(session).state
        return max(state.input.keys_at, state.input.sent_at, fleet.now() - _REDRAW) < state.output.resized_at

    def _is_news(self, session: Session) -> bool:
        told = self._told.get(session.id)
        if told and (same_need(told, session) or (told.blocked and self._is_redrawing(session.id))):
            return False
        return session.since >= self._began

    def retract(self, ids: Iterable[str] | None = None) -> None:
        """Takes down the toasts about these sessions, or all."""
        for each in list(self._toasts if ids is None else ids):
            if title := self._toasts.pop(each, ""):
                self._app.unsay(title)

    async def _look_again(self) -> None:
        await anyio.sleep(_COLLECTED_WITHIN)
        self.update()

    def retitle(self) -> None:
        title = f"({self._count}) af" if self._count else "af"
        self._app.write(f"\x1b]2;{title}\x07")

    def _announce(self, news: list[Session]) -> None:
        app, loud = self._app, any(each.blocked for each in news)
        title = headline(news[0]) if len(news) == 1 else f"{len(news)} agents need you"
        body = one_line(gist(news[0]) if len(news) == 1 else ", ".join(each.address for each in news), 100)
        in_view = app.view.subject
        toasts = [each for each in news if app.view.TOASTS_ALERTS and not (in_view and each.id == in_view.id)]
        if len(toasts) > _MOST_TOASTS:
            self._toasts |= {each.id: title for each in toasts}
            app.say(body, "warning" if loud else "information", title)
        elif not app.away:
            for each in toasts:
                self.retract([each.id])
                heading = self._toasts[each.id] = f"{badge(each).glyph} {headline(each)}"
                app.say(one_line(gist(each), 100), "warning" if each.blocked else "information", heading)
        if loud and self._settings.bell:
            app.write("\a")
        if self._settings.desktop and app.away and loud:
            with contextlib.suppress(OSError):
                os.write(1, desktop_notification(title, body).encode())
        elif self._settings.desktop and (loud or not app.app_focus):
            app.write(desktop_notification(title, body))
        app.spawn(gather(self._herald.pass_on, news))
