"""Feeds the status function by hand, with a clock of its own."""

import json
from pathlib import Path

from agentfactory.core.config.settings import Settings
from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.model.pane import Pane
from agentfactory.core.status.advance import Evidence, advance
from agentfactory.core.status.state import State

RECORDINGS = Path(__file__).parents[1] / "recordings"
CATALOG = Catalog({})
# What real agents sent to hooks and plugins. `means` is model-labelled; null marks an event that af ignores.
EVENTS = [json.loads(line) for line in (RECORDINGS / "events.jsonl").read_text().splitlines()]


def recording(harness, name):
    """A screen and its title. The name's first word is the state that the agent had been put in."""
    path = RECORDINGS / "screens" / harness / f"{name}.ansi"
    return path.read_text(), path.with_suffix(".title").read_text().strip("\n")


def recordings():
    return [(path.parent.name, path.stem) for path in sorted(RECORDINGS.glob("screens/*/*.ansi"))]


class Timeline:
    def __init__(self, harness):
        self.name, self.harness = harness, CATALOG.get(harness)
        self.now, self.state = 1000.0, State()
        self._events, self._output, self._size, self._output_at, self._pane = b"", b"", 0, 0.0, Pane()
        self.event("start", "1 1")

    def event(self, kind, payload=""):
        self.now += 0.01
        self._events += f"{self.now} {self._size} {kind} {payload}\n".encode()
        return self

    def hook(self, name, means, **changes):
        """The first recorded payload of this event that has this meaning."""
        found = next(e for e in EVENTS if (e["harness"], e["event"], e["means"]) == (self.name, name, means))
        return self.event(f"hook:{name}", json.dumps(found["payload"] | changes))

    def prints(self, text):
        self.now += 0.01
        self._output, self._size = self._output + text.encode(), self._size + len(text.encode())
        self._output_at = self.now
        return self

    def shows(self, name):
        return self.draws(*recording(self.name, name))

    def draws(self, screen, title):
        self._pane = Pane(screen=screen, title=title)
        return self.prints("a redraw")

    def refresh(self, after=0.0):
        """The reason if there is one, else the status."""
        self.now += after
        evidence = Evidence(
            events=self._events,
            output=self._output,
            log_size=self._size,
            output_at=self._output_at,
            pane=self._pane,
        )
        self.state = advance(self.state, evidence, self.harness, Settings(), self.now)
        self._events = self._output = b""
        return self.state.verdict.reason or self.state.verdict.status
