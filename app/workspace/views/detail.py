"""All that is known of one session, and why it has its status."""

import contextlib
import time
from collections.abc import Mapping

import anyio

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.view import ViewContext
from agentfactory.app.workspace.views.text import TextView
from agentfactory.app.workspace.watchers.metrics import Metrics
from agentfactory.core.logs import log_text
from agentfactory.core.machines.readings import Gpu, Readings, format_memory
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview
from agentfactory.core.status import meters
from agentfactory.core.status.explanation import Explanation
from agentfactory.core.text.display import counted, joined, one_line, short_path
from agentfactory.core.text.durations import format_age
from agentfactory.core.text.masking import mask_secrets
from agentfactory.core.turns import delegation, results
from agentfactory.core.turns.turn import Turn
from agentfactory.widgets.pager import Line, split_lines
from agentfactory.widgets.spans import wrap
from agentfactory.widgets.status import badge, meter_warning

_LOG_LINES = 20
_TURNS = 10
_RESULT_PREVIEW = 1000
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
    if len(result) > _RESULT_PREVIEW:
        result = f"{result[:_RESULT_PREVIEW]}… (af result {turn.id} has the rest)"
    return joined(joined(delegation.summary(turn), one_line(turn.prompt)), result, between="\n")


def _gpu(gpu: Gpu) -> str:
    use = "" if gpu.use is None else f"{gpu.use}%"
    return joined(gpu.name, use, format_memory(gpu.memory_used, gpu.memory_total))


def _host(found: Readings) -> dict[str, object]:
    return {
        "round trip": found.trip,
        "load": None if found.load is None else f"{found.load:.1f} on {found.cores or '?'} cores",
        "memory": format_memory(found.memory_used, found.memory_total),
    } | {f"GPU {each.index}": _gpu(each) for each in found.gpus}


class Detail(TextView):
    SCOPES = (keys.READING, keys.MOVING, keys.SESSION, keys.ANYWHERE)
    OMITS = "follow type"
    HINTS = "resume remove attach send logs diff close search next_match back"

    def __init__(self, context: ViewContext, session: Session, metrics: Metrics) -> None:
        super().__init__(context, one_line(session.address), session)
        self.metrics = metrics
        self._reference = session.reference
        self.why: Explanation | None = None
        self.turns: list[Turn] = []
        self.recent: str | None = None

    @property
    def breadcrumb(self) -> str:
        return "detail"

    def on_mount(self) -> None:
        self.run_worker(self._refresh_forever())

    async def _refresh_forever(self) -> None:
        engine, read_at = self.engine, None
        while session := self.selected:
            with contextlib.suppress(AfError):  # the status section already shows an unreachable host
                self.why = await overview.explain(engine, self._reference)
                self.ui.redraw()
                if read_at != (read_at := (session.last_active, session.status)):
                    self.turns = await results.turns(engine, self._reference)
                    self.recent = await log_text.logs(engine, self._reference, lines=_LOG_LINES)
                    self.ui.redraw()
            await anyio.sleep(_REFRESH)

    def _status(self, session: Session) -> dict[str, object]:
        return {
            "status": joined(session.label, session.reason) if badge(session).word != session.label else "",
            "because": self.why and self.why.rule,
            "asks": session.question and session.question.spelled(),
            "doing": session.doing,
            "reply": session.reply,
            "host trouble": self.engine.on_host(session.host).problem,
        }

    def _facts(self, session: Session) -> dict[str, object]:
        metrics, parent = self.metrics, self.fleet.sessions.get(session.parent or "")
        diffstat = metrics.diffstats.get(session.id)
        changed = (
            diffstat
            and diffstat.files
            and f"+{diffstat.added} -{diffstat.removed} in {counted(diffstat.files, 'file')}"
        )
        return {
            "id": session.id,
            "host": session.host,
            "project": session.project,
            "opened by": parent.address if parent else session.parent,
            "definition": session.definition,
            "harness": session.harness,
            "model": None if session.meters.model else session.model,
            "folder": short_path(session.work_dir),
            "branch": metrics.branch(session),
            "changed": changed or None,
            "GPU memory": metrics.gpu_memory(session),
            "ports": ", ".join(f"{each.port} at {each.address}" for each in metrics.ports(session)),
            "command": session.command,
            "process": session.pid or None,
            "service": "yes" if session.service else None,
            "started": _clock(session.started_at),
            "ended": _clock(session.ended_at),
            "log": short_path(session.log_path),
            **session.metadata,
        }

    def draw(self) -> None:
        session, width = self.selected, self.size.width - 4
        if not session or session.id not in self.engine.on_host(session.host).records:
            return self.pager.show(["This session has been removed."])
        glyph, word, role = badge(session)
        age = format_age(self.fleet.now() - session.since)
        host = self.metrics.readings.get(session.host)
        return self.pager.show(
            [
                ((f"{glyph} {word}", role), (f" for {age}", "muted"), *meter_warning(session)),
                *_section("", self._status(session), width)[1:],
                *_section("Meters", meters.described(session.meters), width),
                *_section("Evidence", self.why.evidence if self.why else {}, width),
                *_section("Turns", {each.id: _turn(each) for each in self.turns[-_TURNS:]}, width),
                *_section("Session", self._facts(session), width),
                *_section("Host", _host(host) if host else {}, width),
                *_section("Environment", mask_secrets(self.fleet.agent(session).recipe.spec.env), width),
                *([(("Recent log", "bold accent"),), *split_lines(self.recent)] if self.recent else []),
            ]
        )

    @handles("detail")
    def do_detail(self) -> None:
        self.close()
