"""Telling the user, once, that an agent has come to need them. A finished turn is calm; a blocked agent is loud."""

import contextlib
import os
import subprocess
from collections.abc import Iterable
from typing import TYPE_CHECKING

import anyio

from agentfactory.app.workspace.state.queue import same_need
from agentfactory.core.errors import AfError
from agentfactory.core.fleet.site import Site
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model import Session
from agentfactory.core.ops.terminal import clients
from agentfactory.core.store.documents import Documents
from agentfactory.core.text import one_line
from agentfactory.widgets.status import badge, gist, headline

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace

_COMMAND_TIMEOUT = 30
_COLLECTED_WITHIN = 0.7  # a reply that the agent which asked for it collects needs nobody
_REDRAW = 3.0
_MOST_TOASTS = 3
_SAME_MOMENT = 2.0  # two workspaces date one change a little differently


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
        self._claims = Documents(app.engine.database, "alerts", dict[str, tuple[float, str]])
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
        return max(state.keys_at, state.sent_at, fleet.now() - _REDRAW) < state.resized_at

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
        app.spawn(gather(self._tell_others, news))

    async def _is_first(self, session: Session) -> bool:
        """Of several workspaces, one passes each alert on."""
        first, what = True, f"{session.reason} {gist(session)} {self._app.fleet.agent(session).state.submits}"

        def claim(claims: dict[str, tuple[float, str]] | None) -> dict[str, tuple[float, str]]:
            nonlocal first
            recent = {
                each: entry for each, entry in (claims or {}).items() if entry[0] > session.since - 3600
            }
            since, told = recent.get(session.id, (0, ""))
            first = told != what or abs(since - session.since) > _SAME_MOMENT
            return recent | {session.id: (session.since, what)}

        with contextlib.suppress(AfError):
            await self._claims.update("told", claim)
        return first

    async def _tell_others(self, session: Session) -> None:
        async def tell(site: Site) -> None:
            message = f"af: {headline(session)}: {gist(session)}"
            with contextlib.suppress(AfError):
                bell = session.blocked and self._settings.bell
                await clients.tell_attached(site, message, about=session.id, bell=bell)

        if await self._is_first(session):
            if self._settings.command:
                self._app.spawn(self._run_command(session))
            await gather(tell, [site for site in self._app.engine.sites.values() if not site.problem])

    async def _run_command(self, session: Session) -> None:
        facts = {
            "ID": session.id,
            "NAME": session.name,
            "HOST": session.host,
            "STATUS": session.status,
            "REASON": session.reason or "",
            "TITLE": headline(session),
            "TEXT": gist(session),
        }
        with anyio.move_on_after(_COMMAND_TIMEOUT):
            done = await anyio.run_process(
                ["/bin/sh", "-c", self._settings.command],
                env=os.environ | {f"AF_ALERT_{name}": value for name, value in facts.items()},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                check=False,
                start_new_session=True,
            )
            if done.returncode:
                said = one_line(done.stderr.decode(errors="replace"))
                raise AfError(f"notify.command failed with exit code {done.returncode}. {said}")
