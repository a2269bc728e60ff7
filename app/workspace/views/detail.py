"""All that is known of one session, and why it has its status."""

import contextlib
import time
from collections.abc import Mapping

import anyio

from agentfactory.app.workspace.actions import reference
from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.views.reader import Reader
from agentfactory.core.durations import format_age
from agentfactory.core.errors import AfError
from agentfactory.core.masking import mask_secrets
from agentfactory.core.model import Session
from agentfactory.core.ops.looking import explaining, transcripts
from agentfactory.core.ops.turns import asking
from agentfactory.core.readings import Readings, format_memory
from agentfactory.core.text import one_line, short_path
from agentfactory.core.turns.turn import Turn
from agentfactory.widgets.pager import Line, split_lines
from agentfactory.widgets.rows import wrap
from agentfactory.widgets.status import badge

_LOG_LINES = 20
_TURNS = 10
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


def _turn(turn: Turn) -> str:
    result = (turn.result or "").strip()
    shown = result[:1000] + f"… (af result {turn.id} has the rest)" * (len(result) > 1000)
    return "\n".join(
        filter(None, [f"{asking.summary(turn)} · {one_line(turn.prompt)}".removesuffix(" · "), shown])
    )


def _host(found: Readings) -> dict[str, object]:
    return {
        "round trip": found.round_trip and f"{found.round_trip * 1000:.0f} ms",
        "load": None if found.load is None else f"{found.load:.1f} on {found.cores or '?'} cores",
        "memory": format_memory(found.memory_used, found.memory_total),
    } | {
        f"GPU {each.index}": " · ".join(
            filter(
                None,
                [
                    each.name,
                    f"{each.use}%" * (each.use is not None),
                    format_memory(each.memory_used, each.memory_total),
                ],
            )
        )
        for each in found.gpus
    }


class Detail(Reader):
    SCOPES = (keys.READING, keys.MOVING, keys.SESSION, keys.ANYWHERE)
    HINTS = "resume remove attach send logs diff close search next_match back"

    def __init__(self, session: Session) -> None:
        super().__init__(one_line(session.address), session)
        self._reference = reference(session)
        self.why: explaining.Explanation | None = None
        self.turns: list[Turn] = []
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
                    self.turns = await asking.turns(engine, self._reference)
                    self.recent = await transcripts.logs(engine, self._reference, lines=_LOG_LINES)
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
            "status": " · ".join(filter(None, [session.label, session.reason])) * (word != session.label),
            "because": self.why and self.why.rule,
            "asks": question and "\n".join([question.text, *options]),
            "doing": session.doing,
            "reply": session.reply,
            "host trouble": self.app.engine.site(session.host).problem,
        }
        gauges = self.app.gauges
        tally, host = gauges.tallies.get(session.id), gauges.readings.get(session.host)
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
            "branch": gauges.branch(session),
            "changed": f"+{tally.added} -{tally.removed} in {tally.files} file{'s' * (tally.files > 1)}"
            if tally and tally.files
            else None,
            "GPU memory": gauges.gpu_memory(session),
            "ports": ", ".join(f"{each.port} at {each.address}" for each in gauges.ports(session)),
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
                *_section("Turns", {each.id: _turn(each) for each in self.turns[-_TURNS:]}, width),
                *_section("Session", facts | session.metadata, width),
                *_section("Host", _host(host) if host else {}, width),
                *_section("Environment", mask_secrets(spec.env), width),
                *([(("Recent log", "bold accent"),), *recent] if recent else []),
            ]
        )

    def do_detail(self) -> None:
        self.close()
