"""Starting finished sessions again, each in its own conversation."""

import re
import time
import uuid
from collections.abc import Callable, Iterable

import anyio
from msgspec import Struct, structs

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.harness import arguments
from agentfactory.core.logs import screens
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview
from agentfactory.core.sessions.launcher import AlreadyRunningError, launch
from agentfactory.core.status.events import HOOK, interpret, parse_events
from agentfactory.core.status.styles import plain
from agentfactory.core.status.verdict import STARTUP_LIMIT

# A log up to this size has been read whole. Of a longer one, a refresh may have skipped titles that showed a
# turn.
_SURELY_READ = 256 << 10
_SERVER_CHECK = 2.0  # how soon after a session's end its host has said whether tmux went on


class Restoration(Struct, frozen=True):
    session: Session
    error: str = ""  # why it is not running


def was_cut_off(handle: SessionHandle) -> bool:
    """Whether `restore` brings it back. A plain command runs again from its start, so it must not have finished."""
    process = handle.state.process
    return process.was_cut_off and (handle.harness.has_conversations or not process.may_have_finished)


async def saved_conversation(handle: SessionHandle) -> str:
    """The id of the conversation to resume, or nothing if there is none.

    An agent saves no conversation until its first prompt, and refuses an id that it has not saved.
    """
    harness, recipe, state = handle.harness, handle.recipe, handle.state
    if not harness.has_conversations:
        return ""
    known = handle.conversation
    would_know = any(rule.means == "submitted" for rule in harness.events) or (
        harness.events and state.output.offset < _SURELY_READ
    )
    unused = known == recipe.conversation and would_know and not (state.activity.submits or recipe.resumed)
    if known or not (harness.is_known and state.activity.submits):
        return "" if unused else known
    hint = harness.detect.resume_hint
    if found := hint and re.search(hint, plain(await screens.last_screen(handle))):
        return found[1]
    raise AfError(
        f"af does not know which conversation {handle.record.name} had; start a new one with"
        f" af resume --fresh {handle.id}"
    )


async def _prompts(handle: SessionHandle) -> Iterable[str]:
    if not any(rule.prompt for rule in handle.harness.events):
        return arguments.likely_prompts(handle.harness.first_start, handle.recipe.spec.args)
    events, _ = parse_events(await handle.read("events"))
    hooks = (event for event in events if event.kind.startswith(HOOK))
    reports = (interpret(handle.harness, event.kind.removeprefix(HOOK), event.payload) for event in hooks)
    return (report.prompt for report in reports if report and report.prompt)


async def later_arguments(handle: SessionHandle, conversation: str) -> list[str]:
    """The session's arguments, less those that belong to its first start."""
    args = handle.recipe.spec.args
    return args and arguments.for_resume(
        handle.harness.first_start, args, await _prompts(handle), conversation
    )


async def _await_start(handle: SessionHandle) -> None:
    """Until the agent is past its start-up, where it may renew a login that others share."""
    deadline = time.monotonic() + STARTUP_LIMIT
    while (
        handle.harness.has_ready_rule and handle.session.status == "starting" and time.monotonic() < deadline
    ):
        await handle.refresh(wait=0.25)


async def started(handle: SessionHandle, advice: str = "") -> Session:
    """The session once it is past its start-up, which is where an agent refuses a conversation."""
    await _await_start(handle)
    session = handle.session
    if handle.harness.has_ready_rule and not session.live and session.exit_code != 0:
        raise AfError(
            f"{session.name} ended as it started ({session.label}); see af peek {handle.id}{advice}"
        )
    return session


async def _restart(
    engine: Engine,
    handle: SessionHandle,
    *,
    fresh: bool = False,
    only_copy: bool = False,
    model: str | None = None,
) -> Session:
    if handle.record.live:
        raise AlreadyRunningError(handle.record.name)
    conversation = "" if fresh else await saved_conversation(handle)
    recipe = structs.replace(
        handle.recipe,
        spec=structs.replace(
            handle.recipe.spec, name=handle.record.name, model=model or handle.recipe.spec.model
        ),
        resumed=conversation,
        conversation=conversation or str(uuid.uuid4()),
        forked_from=None if fresh else handle.recipe.forked_from,
    )
    goes_on = conversation or (recipe.forked_from and recipe.forked_from.conversation)
    args = await later_arguments(handle, goes_on) if goes_on else None
    await launch(engine, handle.host_sessions, recipe, again=True, only_copy=only_copy, args=args)
    advice = f", or start a new conversation with af resume --fresh {handle.id}" if goes_on else ""
    return await started(handle, advice)


async def resume(engine: Engine, session: str, *, fresh: bool = False, model: str | None = None) -> Session:
    """Starts a finished session again, with its id, recipe, log and, unless `fresh`, its conversation.

    A `model` replaces its own from now on.
    """
    return await _restart(engine, await find(engine, session), fresh=fresh, model=model)


def known_restorable(engine: Engine, *, host: str | None = None, project: str | None = None) -> list[Session]:
    """As `restorable`, by what the last refreshes found. No I/O."""
    sessions = [
        SessionHandle(host_sessions, each).session
        for host_sessions in engine.select_hosts(host)
        for each, record in host_sessions.records.items()
        if not record.live
        and was_cut_off(SessionHandle(host_sessions, each))
        and project in (None, record.recipe.spec.project)
    ]
    return sorted(sessions, key=lambda session: (session.started_at, session.id))


async def restorable(engine: Engine, *, host: str | None = None, project: str | None = None) -> list[Session]:
    """What `restore` would bring back, oldest first."""
    await overview.status(engine, all=True, host=host)
    found = known_restorable(engine, host=host, project=project)
    handles = [SessionHandle(engine.on_host(each.host), each.id) for each in found]
    stopped_at = [
        each.state.events.last_at
        for each in handles
        if each.state.process.stopped and not each.harness.has_conversations
    ]
    if 0 < (pause := max(stopped_at, default=0) + _SERVER_CHECK - time.time()) <= _SERVER_CHECK:
        await anyio.sleep(pause)
        await overview.status(engine, all=True, host=host)
    return known_restorable(engine, host=host, project=project)


async def restore(
    engine: Engine,
    *,
    host: str | None = None,
    project: str | None = None,
    progress: Callable[[Restoration], object] = lambda _: None,
) -> list[Restoration]:
    """Resumes, one after another, all that a reboot or a crash ended. One that fails does not stop the rest."""
    outcomes = []
    for session in await restorable(engine, host=host, project=project):
        handle = SessionHandle(engine.on_host(session.host), session.id)
        try:
            if handle.host_sessions.problem:
                raise AfError(handle.host_sessions.problem)
            await handle.refresh()
            if not was_cut_off(handle):
                raise AlreadyRunningError(session.name)
            outcomes.append(
                Restoration(await _restart(engine, handle, only_copy=not handle.harness.has_conversations))
            )
        except AlreadyRunningError:  # another restore got there first
            await handle.refresh()
            await _await_start(handle)
            continue
        except AfError as error:
            outcomes.append(Restoration(session, str(error)))
        progress(outcomes[-1])
    return outcomes
