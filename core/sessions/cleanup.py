"""Removing finished sessions and their logs."""

from msgspec import Struct

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.git import checkouts, comment_store
from agentfactory.core.history.indexing import index_key
from agentfactory.core.history.search import index_of
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview
from agentfactory.core.sessions.recovery import was_cut_off
from agentfactory.core.store.usage_index import UsageIndex

_BATCH = 1000


class Removal(Struct, frozen=True):
    session: Session
    kept: str = ""  # what was left in place, and why


async def _forget(engine: Engine, host_sessions: HostSessions, handles: list[SessionHandle]) -> list[Removal]:
    sessions = [handle.session for handle in handles]
    in_worktrees = {
        handle.id for handle in handles if handle.recipe.checkout and handle.recipe.checkout.origin
    }
    removals = []
    for start in range(0, len(sessions), _BATCH):
        batch = sessions[start : start + _BATCH]
        ids = [each.id for each in batch]
        running = (await runner.run(host_sessions.host, "sessions/forget", ids=" ".join(ids))).detail.split()
        worktrees = [each for each in ids if each in in_worktrees]
        released = await checkouts.release(host_sessions, worktrees) if worktrees else {}
        kept = {each: release.kept for each, release in released.items()}
        removals += [Removal(each, kept.get(each.id, "")) for each in batch if each.id not in running]
    await comment_store.discard(engine, {removal.session.id for removal in removals})
    await host_sessions.refresh([])
    keys = [index_key(host_sessions, removal.session.id) for removal in removals]
    await index_of(engine).forget(keys)
    await UsageIndex(engine.settings.data_dir).forget(keys)
    if removals:
        await engine.database.erase_deleted()  # a recipe has its `-e` values
    return removals


async def rm(engine: Engine, session: str) -> Removal:
    """Forgets a finished session. A worktree that af made for it goes too, unless it holds work."""
    handle = await find(engine, session)
    name = handle.record.name
    if handle.record.live or not (removed := await _forget(engine, handle.host_sessions, [handle])):
        raise AfError(f"{name} is still running; end it first with af close {handle.id}")
    return removed[0]


async def prune(engine: Engine, *, all: bool = False) -> list[Removal]:
    """Forgets the finished sessions of every host that answers; those that `restore` wants, only with `all`."""
    await overview.status(engine, all=True)
    removals = []
    for host_sessions in engine.by_host.values():
        if not host_sessions.problem:
            finished = [
                SessionHandle(host_sessions, each)
                for each, record in host_sessions.records.items()
                if not record.live
            ]
            removals += await _forget(
                engine, host_sessions, [each for each in finished if all or not was_cut_off(each)]
            )
    return removals


async def prune_worktrees(engine: Engine) -> list[checkouts.Release]:
    """Looks again at the worktrees that outlived their sessions, and removes those that no longer hold work."""
    by_host = [host_sessions for host_sessions in engine.by_host.values() if not host_sessions.problem]
    return [each for host_sessions in by_host for each in (await checkouts.release(host_sessions)).values()]
