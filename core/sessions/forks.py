"""A new session that goes on from another's conversation, and leaves that one as it is."""

from msgspec import structs

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.harness.schema import Harness
from agentfactory.core.hosts.base import Probe
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.model.recipe import Source
from agentfactory.core.model.session import Session
from agentfactory.core.sessions import creation, recovery
from agentfactory.core.sessions.names import MAX_NAME, check_name
from agentfactory.core.turns import delegation

_SUFFIX = "-fork"


def require_forks(harness: Harness, name: str) -> None:
    if not harness.can_fork:
        raise UsageError(f"harness {name} has no way to fork a conversation; open a new session instead")


async def _source(handle: SessionHandle) -> Source:
    name, inherited = handle.record.name, handle.recipe.forked_from
    if not (conversation := await recovery.saved_conversation(handle)):
        if inherited:  # it has added nothing yet
            return structs.replace(inherited, session=handle.id)
        raise AfError(f"{name} has no conversation yet; give it a prompt first, or use af open")
    if not handle.harness.conversation:
        return Source(handle.id, conversation)
    found = await handle.host.read([Probe(path, 0, 1) for path in handle.conversation_files])
    files = tuple(
        (path, size or found.chunks[path].size)
        for path, size in handle.conversation_files.items()
        if path in found.chunks
    )
    if handle.state.conversation.path not in found.chunks:
        raise AfError(f"af cannot find the file of {name}'s conversation; the agent may have deleted it")
    return Source(handle.id, conversation, files)


async def fork(
    engine: Engine,
    session: str,
    *,
    name: str | None = None,
    worktree: str | None = None,
    prompt: str | None = None,
) -> Session:
    """Starts a session with the same settings, account and conversation so far.

    It shares the folder, unless `worktree` is a branch, or "" to have one named. The new worktree then starts
    from the session's files as they are, with what is not committed. `prompt` is its first turn.
    """
    if prompt is not None:
        delegation.check_prompt(prompt)
    handle = await find(engine, session)
    recipe = handle.recipe
    require_forks(handle.harness, recipe.spec.harness)
    if worktree is not None and not handle.harness.forks_elsewhere:
        raise UsageError(f"harness {recipe.spec.harness} forks only in the same folder; leave out --worktree")
    usual_name = handle.record.name[: MAX_NAME - len(_SUFFIX)] + _SUFFIX
    source = await _source(handle)
    spec = structs.replace(
        recipe.spec,
        name=usual_name if name is None else check_name(name),
        host=handle.host.name,
        worktree=worktree,
        args=await recovery.later_arguments(handle, source.conversation),
    )
    new = await creation.start(engine, handle.host_sessions, spec, recipe.definition, forked_from=source)
    new_handle = SessionHandle(handle.host_sessions, new.id)
    new = await recovery.started(new_handle)
    if prompt is not None:
        await delegation.queue(engine, new_handle, prompt)
    return new
