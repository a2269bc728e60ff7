"""The library: every operation of the core, as a method of one object."""

import os
import warnings
from typing import Self

from agentfactory.core.config.loader import load_settings
from agentfactory.core.daemon_client import control
from agentfactory.core.daemon_client.client import DaemonClient
from agentfactory.core.doctor import checks as checks
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.project_store import Project
from agentfactory.core.git import changes
from agentfactory.core.history import messages, search
from agentfactory.core.history.messages import Message
from agentfactory.core.history.search import Match
from agentfactory.core.input import answers, delivery, interrupts, keys, replies, signals
from agentfactory.core.input.delivery import NotFreeError
from agentfactory.core.logs import log_text, screens
from agentfactory.core.machines import metrics, programs, registry, tunnels
from agentfactory.core.model.errors import (
    AfError,
    NotFoundError,
    SetupError,
    TimedOutError,
    UnreachableError,
    UsageError,
)
from agentfactory.core.model.recipe import Definition
from agentfactory.core.model.session import Question, Session
from agentfactory.core.monitor import overview, triage, waits
from agentfactory.core.monitor.waits import EndedOtherwiseError, WaitTimedOutError
from agentfactory.core.sessions import (
    cleanup,
    creation,
    definitions,
    forks,
    names,
    projects,
    recovery,
    shortcut,
    stored,
    termination,
)
from agentfactory.core.sessions.stored import Conversation
from agentfactory.core.terminal import handover
from agentfactory.core.turns import delegation, results
from agentfactory.core.turns.delegation import NoResultError, TurnTimedOutError
from agentfactory.core.turns.pending import start_background_if_needed
from agentfactory.core.turns.turn import Turn
from agentfactory.core.usage import report
from agentfactory.core.usage.report import Usage

__all__ = [
    "AfError",
    "Conversation",
    "Definition",
    "EndedOtherwiseError",
    "Fleet",
    "Match",
    "Message",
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
    "Usage",
    "UsageError",
    "WaitTimedOutError",
    "connect",
]


class Fleet(Engine):
    """All sessions, on all hosts. Any number of tasks may share one. Leaving it ends no session."""

    open = creation.open
    fork = forks.fork
    conversations = stored.conversations
    find_or_open = shortcut.find_or_open
    installed_agents = programs.installed_agents
    rename = names.rename
    attach = handover.attach

    status = overview.status
    session = overview.session
    watch = overview.watch
    known_sessions = overview.known_sessions
    peek = screens.peek
    logs = log_text.logs
    stream_logs = log_text.stream_logs
    history = messages.history
    search = search.search
    usage = report.usage
    explain = overview.explain
    inbox = triage.inbox
    mark_seen = triage.mark_seen
    answer = answers.answer
    reply = replies.reply

    send = delivery.send
    key = keys.key
    interrupt = interrupts.interrupt
    signal = signals.signal
    wait = waits.wait
    wait_all = waits.wait_all

    ask = delegation.ask
    result = results.result
    turns = results.turns
    cancel = results.cancel

    create_project = projects.create_project
    switch_project = projects.switch_project
    close_project = projects.close_project
    projects = projects.projects

    close = termination.close
    kill = termination.kill
    rm = cleanup.rm
    prune = cleanup.prune
    prune_worktrees = cleanup.prune_worktrees

    diff = changes.diff
    changed_files = changes.changed_files
    resume = recovery.resume
    restorable = recovery.restorable
    restore = recovery.restore

    add_host = registry.add_host
    remove_host = registry.remove_host
    reconnect = registry.reconnect
    readings = metrics.readings
    forward = tunnels.forward

    define = definitions.define
    defs = definitions.defs
    definition = definitions.definition
    rm_def = definitions.rm_def

    async def doctor(self) -> list[checks.Check]:
        """The checks of `af doctor`."""
        return await checks.doctor(socket=self.settings.socket, data_dir=self.settings.data_dir)

    async def stop_background(self) -> bool:
        """Ends the background process and its logins. False if it was not running."""
        return await control.stop(self.settings)

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        await start_background_if_needed(self.settings)
        return self


def connect(*, socket: str | None = None, data_dir: str | os.PathLike[str] | None = None) -> Fleet:
    """The fleet that `af` sees, by the same config and `AF_*` variables. Use it with `async with`."""
    settings, problems = load_settings(socket=socket, data_dir=os.fspath(data_dir or ""))
    for problem in problems:
        warnings.warn(problem, stacklevel=2)
    return Fleet(settings, caller=Caller.of(os.environ), background=DaemonClient(settings))
