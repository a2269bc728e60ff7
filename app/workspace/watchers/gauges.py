"""What is measured slowly beside the sessions' status, and how the list words it."""

import math
from typing import TYPE_CHECKING

import anyio

from agentfactory.core.durations import format_age
from agentfactory.core.model import LOCAL, Session
from agentfactory.core.ops.git import tallies
from agentfactory.core.ops.hosts import measuring
from agentfactory.core.readings import Forward, Readings, format_memory
from agentfactory.core.text import one_line
from agentfactory.widgets.rows import Span
from agentfactory.widgets.sidebar import Heading

if TYPE_CHECKING:
    from agentfactory.app.workspace.app import Workspace


def host_figures(found: Readings) -> list[str]:
    """Most telling first."""
    cards = [each for each in found.gpus if each.memory_used is not None and each.memory_total]
    uses = [each.use for each in found.gpus if each.use is not None]
    memory = format_memory(
        sum(each.memory_used or 0 for each in cards), sum(each.memory_total or 0 for each in cards)
    )
    gpu = [
        f"{len(found.gpus)}×" * (len(found.gpus) > 1) + "GPU",
        f"{sum(uses) // len(uses)}%" if uses else "",
    ]
    figures = [
        " ".join(filter(None, [*gpu, memory * bool(cards)])) * bool(found.gpus),
        f"load {found.load:.1f}" if found.load is not None else "",
        f"mem {format_memory(found.memory_used, found.memory_total)}" * (found.memory_used is not None),
    ]
    return list(filter(None, figures))


class Gauges:
    def __init__(self, app: "Workspace") -> None:
        self._app = app
        self.tallies: dict[str, tallies.Tally] = {}
        self.readings: dict[str, Readings] = {}
        self.forwards: list[Forward] = []
        self._answered_at: dict[str, float] = {}

    def start(self) -> None:
        self._app.spawn(tallies.watch_tallies(self._app.engine, self._counted))
        self._app.spawn(self._watch_hosts())

    def _counted(self, tallies: dict[str, tallies.Tally]) -> None:
        self.tallies |= tallies
        self._app.redraw()

    def _read(self, latest: dict[str, Readings]) -> None:
        self.readings = latest
        self._app.redraw()

    def _forwarded(self, present: list[Forward]) -> None:
        self.forwards = present
        self._app.redraw()

    async def _watch_hosts(self) -> None:
        app, engine = self._app, self._app.engine
        while len(engine.sites) == 1:
            await anyio.sleep(2)
        from agentfactory.core.ops.hosts import services

        app.spawn(measuring.watch_readings(engine, self._read))
        app.spawn(services.forward_services(engine, self._forwarded))

    def headings(self) -> dict[str, Heading]:
        now, headings = self._app.fleet.now(), {}
        for name, site in self._app.engine.sites.items():
            found = self.readings.get(name)
            if site.problem:
                age = f" {format_age(now - self._answered_at[name])}" if name in self._answered_at else ""
                headings[name] = Heading(name, note=f"stale{age}", trouble=site.problem)
            elif found and not found.problem:
                self._answered_at[name] = now
                trip = "" if found.round_trip is None else f"{math.ceil(found.round_trip * 1000)} ms"
                headings[name] = Heading(name, note=trip, figures=tuple(host_figures(found)))
            else:
                headings[name] = Heading(name, note="connecting" * (name != LOCAL))
        return headings

    def branch(self, session: Session) -> str:
        tally = self.tallies.get(session.id)
        return one_line((tally.branch if tally else session.branch) or "")

    def gpu_memory(self, session: Session) -> str:
        found = self.readings.get(session.host)
        return format_memory(found.gpu_memory.get(session.id)) if found else ""

    def ports(self, session: Session) -> list[Forward]:
        return [each for each in self.forwards if each.session == session.id]

    def notes(self, session: Session) -> list[Span]:
        """Lines changed, background work, GPU memory and ports, for those that have any."""
        tally, memory = self.tallies.get(session.id), self.gpu_memory(session)
        changed = (
            [(f" +{tally.added}", "green"), (f" -{tally.removed}", "red")] if tally and tally.files else []
        )
        ports = [(f" {each.address}", "blue") for each in self.ports(session)[:2]]
        background = (
            [(f" {session.metadata['background']}", "blue")] if "background" in session.metadata else []
        )
        return [*changed, *background, *[(f" GPU {memory}", "blue")] * bool(memory), *ports]
