"""What is measured slowly beside the sessions' status, and how the list words it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import anyio

from agentfactory.core.git import diffstat
from agentfactory.core.machines import metrics
from agentfactory.core.machines.readings import Forward, Gpu, Readings, format_memory
from agentfactory.core.model.session import LOCAL, Session
from agentfactory.core.text.display import counted, joined, one_line
from agentfactory.core.text.durations import format_age
from agentfactory.widgets.sidebar import Heading
from agentfactory.widgets.spans import Span

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace


def _all_gpus(gpus: Sequence[Gpu]) -> str:
    """`2×GPU 93% 61/160G`, less what the cards do not report."""
    uses = [each.use for each in gpus if each.use is not None]
    sizes = [
        (each.memory_used, each.memory_total)
        for each in gpus
        if each.memory_used is not None and each.memory_total
    ]
    return joined(
        f"{len(gpus)}×GPU" if len(gpus) > 1 else "GPU",
        f"{sum(uses) // len(uses)}%" if uses else "",
        format_memory(sum(used for used, _ in sizes), sum(total for _, total in sizes)) if sizes else "",
        between=" ",
    )


def host_figures(found: Readings) -> list[str]:
    """Most telling first."""
    figures = [_all_gpus(found.gpus)] if found.gpus else []
    if found.load is not None:
        figures.append(f"load {found.load:.1f}")
    if found.memory_used is not None:
        figures.append(f"mem {format_memory(found.memory_used, found.memory_total)}")
    return figures


class Gauges:
    def __init__(self, app: "Workspace") -> None:
        self._app = app
        self.diffstats: dict[str, diffstat.DiffStat] = {}
        self.readings: dict[str, Readings] = {}
        self.forwards: list[Forward] = []
        self._answered_at: dict[str, float] = {}

    def start(self) -> None:
        self._app.spawn(diffstat.watch_diffstats(self._app.engine, self._counted))
        self._app.spawn(self._watch_hosts())

    def _counted(self, diffstat: dict[str, diffstat.DiffStat]) -> None:
        self.diffstats |= diffstat
        self._app.redraw()

    def _read(self, latest: dict[str, Readings]) -> None:
        self.readings = latest
        self._app.redraw()

    def _forwarded(self, present: list[Forward]) -> None:
        self.forwards = present
        self._app.redraw()

    async def _watch_hosts(self) -> None:
        app, engine = self._app, self._app.engine
        while len(engine.by_host) == 1:
            await anyio.sleep(2)
        from agentfactory.core.machines import services

        app.spawn(metrics.watch_readings(engine, self._read))
        app.spawn(services.forward_services(engine, self._forwarded))

    def headings(self) -> dict[str, Heading]:
        now, headings = self._app.fleet.now(), {}
        for name, host_sessions in self._app.engine.by_host.items():
            found = self.readings.get(name)
            if host_sessions.problem:
                age = f" {format_age(now - self._answered_at[name])}" if name in self._answered_at else ""
                headings[name] = Heading(name, note=f"stale{age}", trouble=host_sessions.problem)
            elif found and not found.problem:
                self._answered_at[name] = now
                headings[name] = Heading(name, note=found.trip, figures=tuple(host_figures(found)))
            else:
                headings[name] = Heading(name, note="" if name == LOCAL else "connecting")
        return headings

    def branch(self, session: Session) -> str:
        diffstat = self.diffstats.get(session.id)
        return one_line((diffstat.branch if diffstat else session.branch) or "")

    def gpu_memory(self, session: Session) -> str:
        found = self.readings.get(session.host)
        return format_memory(found.gpu_memory.get(session.id)) if found else ""

    def ports(self, session: Session) -> list[Forward]:
        return [each for each in self.forwards if each.session == session.id]

    def notes(self, session: Session) -> list[Span]:
        """Lines changed, background work, GPU memory and ports, for those that have any."""
        notes: list[Span] = []
        if (diffstat := self.diffstats.get(session.id)) and diffstat.files:
            lines = [(f" +{diffstat.added}", "green"), (f" -{diffstat.removed}", "red")]
            notes += (
                lines
                if diffstat.added or diffstat.removed
                else [(f" {counted(diffstat.files, 'file')}", "muted")]
            )
        if background := session.metadata.get("background"):
            notes.append((f" {background}", "blue"))
        if memory := self.gpu_memory(session):
            notes.append((f" GPU {memory}", "blue"))
        return notes + [(f" {each.address}", "blue") for each in self.ports(session)[:2]]
