"""Figures that are polled in the background (lines changed, host load, GPUs, ports), worded for the list."""

from collections.abc import Sequence

import anyio

from agentfactory.app.workspace.interfaces import Ui
from agentfactory.app.workspace.state.fleet import FleetState
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.git import diffstat
from agentfactory.core.machines import metrics
from agentfactory.core.machines.readings import Forward, Gpu, Readings, format_memory
from agentfactory.core.model.session import Session
from agentfactory.core.text.display import counted, joined, one_line
from agentfactory.core.text.durations import format_age
from agentfactory.widgets.sidebar import Heading
from agentfactory.widgets.spans import Span


def _all_gpus(gpus: Sequence[Gpu]) -> str:
    """A summary such as `2×GPU 93% 61/160G`. Figures that the cards do not report are left out."""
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
    """A host's figures, most useful first, since the list may have room for only some."""
    figures = [_all_gpus(found.gpus)] if found.gpus else []
    if found.load is not None:
        figures.append(f"load {found.load:.1f}")
    if found.memory_used is not None:
        figures.append(f"mem {format_memory(found.memory_used, found.memory_total)}")
    return figures


class Metrics:
    def __init__(self, engine: Engine, fleet: FleetState, ui: Ui) -> None:
        self._engine = engine
        self._fleet = fleet
        self._ui = ui
        self.diffstats: dict[str, diffstat.DiffStat] = {}
        self.readings: dict[str, Readings] = {}
        self.forwards: list[Forward] = []
        self._answered_at: dict[str, float] = {}

    def start(self) -> None:
        self._ui.spawn(diffstat.watch_diffstats(self._engine, self._counted))
        self._ui.spawn(self._watch_hosts())

    def _counted(self, diffstat: dict[str, diffstat.DiffStat]) -> None:
        self.diffstats |= diffstat
        self._ui.redraw()

    def _read(self, latest: dict[str, Readings]) -> None:
        self.readings = latest
        self._ui.redraw()

    def _forwarded(self, present: list[Forward]) -> None:
        self.forwards = present
        self._ui.redraw()

    async def _watch_hosts(self) -> None:
        engine = self._engine
        while len(engine.by_host) == 1:
            await anyio.sleep(2)
        from agentfactory.core.machines import services

        self._ui.spawn(metrics.watch_readings(engine, self._read))
        self._ui.spawn(services.forward_services(engine, self._forwarded))

    def headings(self) -> dict[str, Heading]:
        now, headings = self._fleet.now(), {}
        for name, host_sessions in self._engine.by_host.items():
            found = self.readings.get(name)
            if host_sessions.problem:
                age = f" {format_age(now - self._answered_at[name])}" if name in self._answered_at else ""
                headings[name] = Heading(name, note=f"stale{age}", problem=host_sessions.problem)
            elif found and not found.problem:
                self._answered_at[name] = now
                headings[name] = Heading(name, note=found.trip, figures=tuple(host_figures(found)))
            else:
                headings[name] = Heading(name, note="" if host_sessions.essential else "connecting")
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
