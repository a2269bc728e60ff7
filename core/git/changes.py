"""What has changed in a session's checkout since it started."""

from typing import NamedTuple

import anyio

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.reported_folders import ReportedFolders
from agentfactory.core.git.patch import FileDiff, parse
from agentfactory.core.model.errors import AfError
from agentfactory.core.text.display import one_line

MAX_PATCH = 128 << 20


class Changes(NamedTuple):
    patch: bytes  # exactly as git gives it
    note: str  # where the changes are, if they are not all in the checkout that the session started in

    async def files(self) -> list[FileDiff]:
        return await anyio.to_thread.run_sync(parse, self.patch)


def _note(root: str, changed: list[str], where: str) -> str:
    if changed in ([], [root]):
        return ""
    shown, *others = (one_line(each, 1000) for each in changed)
    rest = f"; those in {', '.join(others)} are not shown" if others else ""
    return f"these changes are in {shown}{where}{rest}"


async def compare(engine: Engine, session: str) -> Changes:
    """Of the checkouts that the agent has worked in, it takes the latest that has changed."""
    handle = await find(engine, session)
    checkout = handle.recipe.checkout
    if not checkout:
        raise AfError(
            f"{handle.record.name} did not start in a git repository, so there is nothing to compare with;"
            " open the next session in one"
        )
    folders = (await ReportedFolders(handle.host_sessions).read([handle.id])).get(handle.id, [])
    reply = await runner.query(
        handle.host,
        "git/diff",
        id=handle.id,
        root=checkout.root,
        base=checkout.base,
        folders="\n".join(folders),
        limit=MAX_PATCH + 1,
    )
    if reply.word == "no-folder":
        raise runner.no_folder(handle.host, checkout.root, "put it back to see what changed in it")
    if reply.word != "ok":
        raise AfError(
            f"git cannot compare {checkout.root}: {one_line(reply.detail)}; check it with git status"
        )
    listed, _, patch = reply.body.partition(b"\0")
    changed = [each for each in listed.decode(errors="replace").split("\n") if each]
    if len(patch) > MAX_PATCH:
        raise AfError(
            f"the diff is over {MAX_PATCH >> 20} MiB; ignore generated files, or use git in {changed[0]}"
        )
    return Changes(patch, _note(checkout.root, changed, handle.host.where))


async def diff(engine: Engine, session: str) -> str:
    """A unified diff of what changed since the session started, committed or not, new files included."""
    return (await compare(engine, session)).patch.decode(errors="replace")


async def changed_files(engine: Engine, session: str) -> list[FileDiff]:
    """The same diff, file by file."""
    return await (await compare(engine, session)).files()
