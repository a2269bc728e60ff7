"""Finding out what has become of a session whose pane or log is not as it should be, and repairing what can be."""

import contextlib
import time
from typing import Literal

from agentfactory.core.fleet import runner
from agentfactory.core.harness.schema import Harness
from agentfactory.core.hosts.base import Host
from agentfactory.core.model.errors import SetupError
from agentfactory.core.status.state import State

CLOCK_SET_BACK = "a clock has been set back, so the ages of what happened before are too short"
_HANG_UP = 2.0  # how long a program may take to end after its terminal has gone
_POLL = 0.05  # of the script that waits for that

# `unreachable`: in a tmux server whose socket we cannot reach. `orphaned`: it has outlived its pane.
Whereabouts = Literal["unreachable", "orphaned"]


class Repairs:
    """For one host."""

    def __init__(self, host: Host) -> None:
        self.made: set[str] = set()  # what this process has found wrong and put right, for `doctor`
        # Sessions whose processes still run although tmux lists no pane for them. They stay live.
        self.hidden: dict[str, Whereabouts] = {}
        self._host = host

    async def find_vanished(self, session_id: str, state: State, harness: Harness) -> None:
        """For a session whose pane is dead or missing. If it still runs, it is in `hidden` afterwards."""
        process = state.process
        has_had_time = process.outlived and time.time() - state.events.last_at > _HANG_UP
        reply = await runner.query(
            self._host,
            "fleet/vanished",
            id=session_id,
            last_group=process.pgid,
            # Only a plain command's work goes on in its children.
            command_pid=process.pid if harness.has_conversations else "",
            polls=1 if has_had_time or session_id in self.hidden else int(_HANG_UP / _POLL),
        )
        self.hidden.pop(session_id, None)
        if reply.word == "restored":
            self.made.add("tmux's socket had been deleted, and has been made again")
        if reply.word != "gone":
            self.hidden[session_id] = "orphaned" if reply.word == "orphaned" else "unreachable"
        if reply.word == "orphaned" and not process.outlived:
            await runner.run(self._host, "fleet/record", id=session_id, kind="outlived", payload="")

    async def repair_log(self, session_id: str) -> None:
        with contextlib.suppress(SetupError):  # on a full disk, the other sessions must still be listed
            if (await runner.run(self._host, "fleet/repair_log", id=session_id)).word == "repaired":
                self.made.add(f"the log of {session_id} had been deleted or cut off, and goes on from now")
