"""The git checkout that a session runs in: the user's own, or a worktree that af makes and later removes."""

import re
import shlex
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.model.errors import AfError, SetupError, UnreachableError, UsageError
from agentfactory.core.model.recipe import Checkout, Recipe
from agentfactory.core.model.session import LOCAL
from agentfactory.core.shell.scripts import Reply, assign
from agentfactory.core.text.display import one_line


class Release(NamedTuple):
    """What became of a worktree whose session is gone."""

    folder: str
    kept: str = ""  # what was left in place, and why


def _configure(engine: Engine, host_sessions: HostSessions) -> str:
    """Commands that pick the repository's settings. Only the host can tell whether two paths are one folder."""
    steps = []
    for key, repository in engine.settings.worktrees.items():
        host, colon, path = key.partition(":")
        if not colon or (host != LOCAL and host not in engine.settings.hosts):
            host, path = host_sessions.host.name, key
        for pattern in repository.copy:
            if pattern.startswith(("/", "~")) or ".." in pattern.split("/") or "\n" in pattern:
                raise SetupError(
                    f"worktrees.{key}.copy: {pattern!r} is not a path inside the repository; fix the config"
                )
        if host == host_sessions.host.name:
            name = host_sessions.host.absolute(path) if path.startswith(("/", "~")) else path
            values = assign(copy="\n".join(repository.copy), setup=repository.setup)
            steps.append(f"if is_repository {shlex.quote(name)}; then\n{values}return\nfi\n")
    return "".join(steps)


def _refusal(host_sessions: HostSessions, recipe: Recipe, reply: Reply) -> AfError:
    folder, branch = recipe.spec.work_dir, recipe.spec.worktree
    where = host_sessions.host.where
    said = one_line(reply.detail.removeprefix("fatal: "), 300)
    match reply.word:
        case "no-folder":
            return runner.no_folder(host_sessions.host, folder)
        case "no-git":
            return SetupError(f"git is not on PATH{where}; install it, or leave out --worktree")
        case "no-repository" if not said or "not a git repository" in said:
            return AfError(
                f"{folder}{where} is not in a git repository; give one with -C, or leave out --worktree"
            )
        case "no-commits":
            return AfError(
                f"the repository at {folder}{where} has no commits yet; make one, or leave out --worktree"
            )
        case "bad-branch":
            return UsageError(f"{branch!r} cannot be a branch's name; give another")
        case "other-case":
            return UsageError(
                f"{branch!r} differs only in case from the branch {said}; give that, or another"
            )
        case "in-use":
            return AfError(f"branch {branch} is in use in {said}{where}; name another, or open there with -C")
        case "copy":
            return AfError(f"cannot copy into the worktree{where}: {said}; check worktrees in the config")
        case "too-large":
            return AfError(
                f"{folder}{where} has over 1 GB of files that are neither committed nor ignored;"
                " ignore or commit them, or leave out --worktree"
            )
        case "setup":
            code, _, last_line = said.partition(" ")
            return AfError(
                f"the worktree's setup command exited with {code}{where}: {last_line or 'no output'};"
                " fix it under worktrees in the config"
            )
    return AfError(
        f"git cannot make a worktree of {folder}{where}: {said}; fix that, or leave out --worktree"
    )


def _fields(reply: Reply) -> list[str]:
    return reply.text.split("\0")


async def _make_worktree(engine: Engine, host_sessions: HostSessions, recipe: Recipe) -> None:
    spec = recipe.spec
    if "\0" in (spec.worktree or ""):
        raise UsageError(f"{spec.worktree!r} cannot be a branch's name; give another")
    reply = await runner.run(
        host_sessions.host,
        "git/worktree",
        print_environment=host_sessions.host.environment(),
        configure=_configure(engine, host_sessions),
        id=recipe.id,
        work_dir=spec.work_dir,
        branch=spec.worktree or "",
        source=recipe.forked_from.session if recipe.forked_from else "",
        slug="-".join(re.findall(r"\w+", spec.name.lower()))[:40].strip("-") or recipe.id,
    )
    if reply.word != "ok":
        raise _refusal(host_sessions, recipe, reply)
    root, base, branch, origin, prefix = _fields(reply)
    # A fork is opened in another session's worktree, which may go first.
    source = recipe.forked_from and host_sessions.records.get(recipe.forked_from.session)
    opened_in = source.recipe.reusable.work_dir if source else spec.work_dir
    recipe.checkout = Checkout(root, base, branch, origin, opened_in)
    spec.work_dir = f"{root}/{prefix}".rstrip("/")


async def _note_checkout(host_sessions: HostSessions, recipe: Recipe) -> None:
    reply = await runner.run(host_sessions.host, "git/checkout", id=recipe.id, work_dir=recipe.spec.work_dir)
    if reply.word == "ok":
        recipe.checkout = Checkout(*_fields(reply))


@asynccontextmanager
async def prepared(engine: Engine, host_sessions: HostSessions, recipe: Recipe) -> AsyncIterator[None]:
    """Wraps a session's first launch. Fills in `recipe.checkout`, and moves the recipe into its worktree."""
    if recipe.spec.worktree is None:
        await _note_checkout(host_sessions, recipe)
    else:
        await _make_worktree(engine, host_sessions, recipe)
    try:
        yield
    except UnreachableError:
        raise  # the launch may still be under way; if it never happens, `prune` clears up
    except AfError:
        if recipe.checkout:
            with suppress(AfError):
                await release(host_sessions, [recipe.id])
        raise


async def release(host_sessions: HostSessions, ids: Sequence[str] = ()) -> dict[str, Release]:
    """Removes the worktrees of these forgotten sessions, or of all such, where nothing goes with them."""
    reply = await runner.run(host_sessions.host, "git/release", ids=" ".join(ids))
    where = "" if host_sessions.host.name == LOCAL else f"{host_sessions.host.name}:"
    releases = {}
    for session_id, what, why, branch, folder in re.findall(
        r"(?m)^(\w+)\t(\w+)\t(.*?)\t(.*?)\t(.*)$", reply.text
    ):
        kept = {
            "worktree": f"kept the worktree {where}{folder} (branch {branch}): it has {why}",
            "record": f"kept git's record of the missing worktree {where}{folder} (branch {branch}):"
            f" it has {why}",
            "branch": f"kept the branch {branch} in {where}{folder}: it has {why}",
        }
        releases[session_id] = Release(where + folder, kept.get(what, ""))
    return releases
