"""All that is known of one session, and why it has its status."""

import contextlib
import time
from collections.abc import Mapping

import anyio

from agentfactory.app.workspace import keys
from agentfactory.app.workspace.actions import reference
from agentfactory.app.workspace.reader import Reader
from agentfactory.core.durations import format_age
from agentfactory.core.errors import AfError
from agentfactory.core.model import Session
from agentfactory.core.ops import explaining, reading
from agentfactory.core.text import mask_secrets, one_line
from agentfactory.widgets.pager import Line, split_lines
from agentfactory.widgets.rows import wrap
from agentfactory.widgets.status import badge, short_path

_LOG_LINES = 20
_REFRESH = 2.0


def _section(title: str, fields: Mapping[str, object], width: int) -> list[Line]:
    shown = {one_line(name, 24): str(value) for name, value in fields.items() if value not in (None, "")}
    indent = max([12, *map(len, shown)]) + 2
    rows: list[Line] = [
        ((f"  {'' if number else name:<{indent}}", "muted"), (line, ""))
        for name, value in shown.items()
        for number, line in enumerate(wrap(value, width - indent - 2))
    ]
    return [((title, "bold accent"),), *rows, ()] if rows else []


def _clock(moment: float | None) -> str | None:
    return None if moment is None else time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))


class Detail(Reader):
    SCOPES = (keys.READING, keys.MOVING, keys.SESSION, keys.ANYWHERE)
    HINTS = "resume remove attach send logs diff close search next_match back"

    def __init__(self, session: Session) -> None:
        super().__init__(one_line(session.address), session)
        self._reference = reference(session)
        self.why: explaining.Explanation | None = None
        self.recent: str | None = None

    @property
    def place(self) -> str:
        return "detail"

    def on_mount(self) -> None:
        self.run_worker(self._keep_reading())

    async def _keep_reading(self) -> None:
        engine, read_at = self.app.engine, None
        while session := self.subject:
            with contextlib.suppress(AfError):  # the status says if its host is away
                self.why = await explaining.explain(engine, self._reference)
                self.app.redraw()
                if read_at != (read_at := (session.last_active, session.status)):
                    self.recent = await reading.logs(engine, self._reference, lines=_LOG_LINES)
                    self.app.redraw()
            await anyio.sleep(_REFRESH)

    def draw(self) -> None:
        session, width = self.subject, self.size.width - 4
        if not session or session.id not in self.app.engine.site(session.host).records:
            return self.pager.show(["This session has been removed."])
        glyph, word, role = badge(session)
        spec, question = self.app.fleet.agent(session).recipe.spec, session.question
        options = [f"{number}. {text}" for number, text in enumerate(question.options, 1)] if question else []
        status = {
            "status": " · ".join(filter(None, [session.label, session.reason])),
            "because": self.why and self.why.rule,
            "asks": question and "\n".join([question.text, *options]),
            "doing": session.doing,
            "reply": session.reply,
            "host trouble": self.app.engine.site(session.host).problem,
        }
        parent = self.app.fleet.sessions.get(session.parent or "")
        facts = {
            "id": session.id,
            "host": session.host,
            "project": session.project,
            "opened by": parent.address if parent else session.parent,
            "definition": session.definition,
            "harness": session.harness,
            "model": session.model,
            "folder": short_path(session.work_dir),
            "branch": session.branch,
            "command": session.command,
            "process": session.pid or None,
            "service": "yes" * session.service,
            "started": _clock(session.started_at),
            "ended": _clock(session.ended_at),
            "log": short_path(session.log_path),
        }
        age = format_age(self.app.fleet.now() - session.since)
        recent = split_lines(self.recent) if self.recent else []
        return self.pager.show(
            [
                ((f"{glyph} {word}", role), (f" for {age}", "muted")),
                *_section("", status, width)[1:],
                *_section("Evidence", self.why.evidence if self.why else {}, width),
                *_section("Session", facts | session.metadata, width),
                *_section("Environment", mask_secrets(spec.env), width),
                *([(("Recent log", "bold accent"),), *recent] if recent else []),
            ]
        )

    def do_detail(self) -> None:
        self.close()
