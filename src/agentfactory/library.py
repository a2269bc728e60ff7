"""The library: every operation of the core, as a method of one object."""

import os
import warnings
from typing import Self

from agentfactory.core.config.loading import load_settings
from agentfactory.core.errors import (
    AfError,
    NotFoundError,
    SetupError,
    TimedOutError,
    UnreachableError,
    UsageError,
)
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.projects import Project
from agentfactory.core.model import Definition, Question, Session
from agentfactory.core.ops import doctor as checks
from agentfactory.core.ops.driving import answering, interrupting, keys, replying, sending, signalling
from agentfactory.core.ops.driving.sending import NotFreeError
from agentfactory.core.ops.git import changes
from agentfactory.core.ops.hosts import enrolling, forwarding, measuring, programs
from agentfactory.core.ops.looking import listing, screens, transcripts, triage, waiting
from agentfactory.core.ops.looking.waiting import EndedOtherwiseError, WaitTimedOutError
from agentfactory.core.ops.sessions import (
    definitions,
    ending,
    forgetting,
    naming,
    opening,
    projects,
    restoring,
    shortcut,
)
from agentfactory.core.ops.terminal import attaching
from agentfactory.core.ops.turns import asking
from agentfactory.core.ops.turns.asking import NoResultError, TurnTimedOutError
from agentfactory.core.ops.turns.errands import carry_on
from agentfactory.core.turns.turn import Turn

__all__ = [
    "AfError",
    "Definition",
    "EndedOtherwiseError",
    "Fleet",
    "NoResultError",
    "NotFoundError",
    "NotFreeError",
    "Project",
    "Question",
    "Session",
    "SetupError",
    "TimedOutError",
    "Turn",
    "TurnTimedOutError",
    "UnreachableError",
    "UsageError",
    "WaitTimedOutError",
    "connect",
]


class Fleet(Engine):
    """All sessions, on all hosts. Any number of tasks may share one. Leaving it ends no session."""

    open = opening.open
    find_or_open = shortcut.find_or_open
    installed_agents = programs.installed_agents
    rename = naming.rename
    attach = attaching.attach

    status = listing.status
    session = listing.session
    watch = listing.watch
    known_sessions = listing.known_sessions
    peek = screens.peek
    logs = transcripts.logs
    stream_logs = transcripts.stream_logs
    explain = listing.explain
    inbox = triage.inbox
    mark_seen = triage.mark_seen
    answer = answering.answer
    reply = replying.reply

    send = sending.send
    key = keys.key
    interrupt = interrupting.interrupt
    signal = signalling.signal
    wait = waiting.wait
    wait_all = waiting.wait_all

    ask = asking.ask
    result = asking.result
    turns = asking.turns
    cancel = asking.cancel

    create_project = projects.create_project
    switch_project = projects.switch_project
    close_project = projects.close_project
    projects = projects.projects

    close = ending.close
    kill = ending.kill
    rm = forgetting.rm
    prune = forgetting.prune
    prune_worktrees = forgetting.prune_worktrees

    diff = changes.diff
    changed_files = changes.changed_files
    resume = restoring.resume
    restorable = restoring.restorable
    restore = restoring.restore

    add_host = enrolling.add_host
    remove_host = enrolling.remove_host
    reconnect = enrolling.reconnect
    readings = measuring.readings
    forward = forwarding.forward

    define = definitions.define
    defs = definitions.defs
    definition = definitions.definition
    rm_def = definitions.rm_def

    async def doctor(self) -> list[checks.Check]:
        """The checks of `af doctor`."""
        return await checks.doctor(socket=self.settings.socket, data_dir=self.settings.data_dir)

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        carry_on(self.settings)
        return self


def connect(*, socket: str | None = None, data_dir: str | os.PathLike[str] | None = None) -> Fleet:
    """The fleet that `af` sees, by the same config and `AF_*` variables. Use it with `async with`."""
    settings, problems = load_settings(socket=socket, data_dir=os.fspath(data_dir or ""))
    for problem in problems:
        warnings.warn(problem, stacklevel=2)
    return Fleet(settings, caller=Caller.of(os.environ))
