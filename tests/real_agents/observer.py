"""Two records of one session, kept apart: what af says of it, and what its screen shows."""

import time
from typing import NamedTuple

import anyio

from tests.support.rig import until
from tests.support.sandbox import TMUX

WORKING = "working"
_SAMPLE = 0.03
_EARLY = 0.5  # a hook may be this far ahead of the screen


class Said(NamedTuple):
    at: float
    state: str  # the reason if there is one, else the status


class Observer:
    def __init__(self, lab, host_sessions, session_id):
        self.lab, self.host_sessions, self.id = lab, host_sessions, session_id
        self.said = [Said(time.time(), "starting")]
        self.screens = [(0.0, "")]
        self.wrong = []  # states that af reported out of turn
        self._checked = 0

    async def listen(self):
        """Follows the whole host, as the workspace does."""
        while True:
            await self.host_sessions.refresh(wait=1)
            if record := self.host_sessions.records.get(self.id):
                verdict = record.state.verdict
                if (state := verdict.reason or verdict.status) != self.said[-1].state:
                    self.said.append(Said(time.time(), state))

    async def film(self):
        argv = [TMUX, "-u", "-L", self.lab.socket, "capture-pane", "-p", "-t", f"=af-{self.id}:"]
        while True:
            screen = (await anyio.run_process(argv, check=False)).stdout.decode()
            if screen and screen != self.screens[-1][1]:
                self.screens.append((time.time(), screen))
            await anyio.sleep(_SAMPLE)

    async def shown(self, text, since=0):
        """When the text first appeared."""
        return await until(
            lambda: next((at for at, seen in self.screens if at > since and text in seen), None)
        )

    async def expect(self, wanted, cue):
        """Seconds from the cue until af said so. Before that it may only have said that the agent works."""
        index = await until(
            lambda: next(
                (
                    index + 1
                    for index in range(self._checked, len(self.said))
                    if self.said[index].state == wanted
                    and (wanted == WORKING or self.said[index].at > cue - _EARLY)
                ),
                None,
            )
        )
        between = self.said[self._checked + 1 : index - 1]
        self.wrong += [f"{each.state} before {wanted}" for each in between if each.state != WORKING]
        self._checked = index - 1
        return max(0, self.said[index - 1].at - cue)

    def skip(self):
        self._checked = len(self.said) - 1
