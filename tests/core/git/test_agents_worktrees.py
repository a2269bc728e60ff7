"""An agent that moves to a worktree of its own."""

import json
import subprocess
from pathlib import Path

import pytest

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.reported_folders import ReportedFolders
from agentfactory.core.git import changes, diffstat
from agentfactory.core.git.diffstat import DiffStat
from agentfactory.core.sessions import cleanup, termination
from tests.support.marks import local_only
from tests.support.repository import Repository
from tests.support.rig import until

HARNESS = {"command": "exec cat", "events": [{"event": "moved", "means": "note", "folder": "cwd"}]}


@pytest.fixture
def sandbox(sandbox):
    sandbox.configure(harnesses={"mover": HARNESS})
    return sandbox


async def started(rig, **options):
    session = await rig.open(harness="mover", **options)
    await until(Path(f"{rig.data}/baselines/{session.id}/tree").exists)
    return session


def report(rig, session, *folders):
    for folder in folders:
        hook = f"{rig.host_sessions.session_folder(session.id)}/bin/af-hook"
        subprocess.run([hook, "moved", json.dumps({"cwd": str(folder)})], check=True)


def add_worktree(repo, path=".agent/worktrees/feat", start="HEAD"):
    repo.git("worktree", "add", "-q", "-b", Path(path).name, path, start)
    return Repository((repo.path / path).resolve())


async def shown(rig, session):
    """The diff's files, and the branch that comes with the figures."""
    files = await changes.changed_files(rig.engine, session.id)
    figures = (await diffstat.diffstats(rig.host_sessions, [session.id]))[session.id]
    assert (figures.files, figures.added) == (len(files), sum(file.added for file in files))
    assert (await rig.now(session)).branch == figures.branch
    return [file.path for file in files], figures.branch


@pytest.mark.parametrize("path", [".agent/worktrees/feat", "../beside é/feat"])
async def test_its_work_is_shown_from_the_commit_that_it_began_with(rig, repo, path):
    repo.commit({"later": "the worktree starts before this\n"})
    session = await started(rig)
    tree = add_worktree(repo, path, "HEAD~")
    tree.commit({"committed": "a\n"})
    tree.write({"app.py": "edited\n", "docs/new": "b\n"})
    repo.write({"someone else's": "c\n"})
    report(rig, session, tree.path / "docs")
    before = repo.contents()
    assert await shown(rig, session) == (["app.py", "committed", "docs/new"], "feat")
    assert repo.contents() == before

    await termination.kill(rig.engine, session.id)
    async with Engine(load_settings()[0], in_memory=True) as other:
        assert len(await changes.changed_files(other, session.id)) == 3
    await cleanup.rm(rig.engine, session.id)
    assert repo.contents() == before and (tree.path / "docs/new").exists()


async def test_entering_and_leaving(rig, repo):
    session = await started(rig)
    report(rig, session, repo.path)
    tree = add_worktree(repo)
    tree.write({"there": "a\n"})
    assert await shown(rig, session) == ([], "main")
    report(rig, session, tree.path)
    assert await shown(rig, session) == (["there"], "feat")
    report(rig, session, repo.path / "docs")
    assert await shown(rig, session) == (["there"], "main")
    repo.write({"here": "b\n"})
    assert await shown(rig, session) == (["here"], "main")
    assert f"those in {tree.path} are not shown" in (await changes.compare(rig.engine, session.id)).note
    repo.git("worktree", "remove", "--force", tree.path)
    assert (await changes.compare(rig.engine, session.id)).note == ""


@local_only
@pytest.mark.parametrize("in_its_own", [False, True])
async def test_other_folders_change_nothing(rig, repo, in_its_own):
    session, neighbour = await started(rig), await started(rig, worktree="")
    tree = add_worktree(repo) if in_its_own else repo
    tree.write({"work": "a\n"})
    other = Repository.create(tree.path / "nested")
    others_tree = add_worktree(other, str(rig.home / "theirs"))
    (rig.home / "link").symlink_to(tree.path)
    for each in (other, others_tree, Repository(neighbour.work_dir)):
        each.write({"not its work": "b\n"})
    report(rig, session, tree.path)
    for folder in (
        tree.path / "deleted/since",
        rig.home / "link/docs",
        other.path,
        others_tree.path,
        neighbour.work_dir,
        "/",
        "relative",
        "/$(exit 1)'\n*",
    ):
        report(rig, session, folder)
        assert await shown(rig, session) == (["work"], "feat" if in_its_own else "main"), folder


@local_only
async def test_a_worktree_from_before_is_compared_with_how_it_was_then(rig, repo, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        tree = add_worktree(repo)
        tree.commit({"earlier": "a\n"})
    session = await started(rig)
    tree.commit({"now": "b\n"})
    report(rig, session, tree.path)
    assert await shown(rig, session) == (["now"], "feat")


@local_only
async def test_with_no_reflog_it_is_compared_with_where_it_forked(rig, repo):
    repo.git("config", "core.logAllRefUpdates", "false")
    session = await started(rig)
    tree = add_worktree(repo)
    tree.commit({"now": "b\n"})
    report(rig, session, tree.path)
    assert await shown(rig, session) == (["now"], "feat")


@local_only
@pytest.mark.parametrize("inside", [False, True])
async def test_removing_afs_worktree_never_takes_the_agents(rig, repo, inside):
    session = await started(rig, worktree="")
    tree = add_worktree(Repository(session.work_dir), "feat" if inside else str(rig.home / "feat"))
    tree.commit({"committed": "a\n"})
    tree.write({"unsaved": "b\n"})
    report(rig, session, tree.path, repo.path)  # the main checkout is not this session's
    assert await shown(rig, session) == (["committed", "unsaved"], "feat")
    await termination.kill(rig.engine, session.id)
    assert bool((await cleanup.rm(rig.engine, session.id)).kept) == inside == Path(session.work_dir).exists()
    assert tree.git("status", "--short") == "?? unsaved"


async def test_a_reader_that_goes_on_takes_in_each_move(rig, repo):
    session, reported = await started(rig), ReportedFolders(rig.host_sessions)
    tree = add_worktree(repo)
    for folders, branch in (([repo.path], "main"), ([tree.path, rig.home], "feat"), ([repo.path], "main")):
        report(rig, session, *folders)
        await rig.now(session)
        found = await diffstat.diffstats(rig.host_sessions, [session.id], reported)
        assert found == {session.id: DiffStat(branch)}


@local_only
async def test_the_command_says_where_the_changes_are(rig, repo):
    session = await started(rig)
    tree = add_worktree(repo)
    tree.write({"there": "a\n"})
    report(rig, session, tree.path)
    done = rig.sandbox.af("diff", session.id)
    assert done.stdout.startswith("diff --git a/there") and f"are in {tree.path}\n" in done.stderr
