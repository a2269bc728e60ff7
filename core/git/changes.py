"""What has changed in a session's checkout since it started."""

import anyio

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.git.patch import FileDiff, parse
from agentfactory.core.model.errors import AfError
from agentfactory.core.text.display import one_line

MAX_PATCH = 128 << 20


async def patch(engine: Engine, session: str) -> bytes:
    """The diff exactly as git gives it."""
    handle = await find(engine, session)
    checkout = handle.recipe.checkout
    if not checkout:
        raise AfError(
            f"{handle.record.name} did not start in a git repository, so there is nothing to compare with;"
            " open the next session in one"
        )
    reply = await runner.query(
        handle.host, "git/diff", id=handle.id, root=checkout.root, base=checkout.base, limit=MAX_PATCH + 1
    )
    if reply.word == "no-folder":
        raise runner.no_folder(handle.host, checkout.root, "put it back to see what changed in it")
    if reply.word != "ok":
        raise AfError(
            f"git cannot compare {checkout.root}: {one_line(reply.detail)}; check it with git status"
        )
    if len(reply.body) > MAX_PATCH:
        raise AfError(
            f"the diff is over {MAX_PATCH >> 20} MiB; ignore generated files, or use git in {checkout.root}"
        )
    return reply.body


async def diff(engine: Engine, session: str) -> str:
    """A unified diff of what changed since the session started, committed or not, new files included."""
    return (await patch(engine, session)).decode(errors="replace")


async def changed_files(engine: Engine, session: str) -> list[FileDiff]:
    """The same diff, file by file."""
    return await anyio.to_thread.run_sync(parse, await patch(engine, session))
