import os
from pathlib import Path

import pytest

from agentfactory.core.config.settings import Repository as RepositorySettings
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import AfError, SetupError, UsageError
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import cleanup
from tests.support.repository import Repository, finished


def configure(rig, key, **settings):
    rig.engine.settings.worktrees = {str(key): RepositorySettings(**settings)}


async def assert_nothing_made(rig, repo):
    assert (repo.branches(), repo.worktrees()) == (["main"], [])
    assert await overview.status(rig.engine, all=True) == []
    data = Path(rig.host_sessions.host.data_dir)
    assert [path for name in ("worktrees", "checkouts", "baselines") for path in data.glob(f"{name}/*")] == []


async def test_where_case_is_ignored_a_branch_cannot_differ_in_case_alone(rig, repo):
    repo.git("config", "core.ignoreCase", "true")
    with pytest.raises(UsageError, match="only in case from the branch main"):
        await rig.open("cat", worktree="Main")
    await assert_nothing_made(rig, repo)


async def test_the_agent_runs_on_a_new_branch_outside_the_checkout(rig, repo):
    repo.write({"app.py": "unsaved\n"})
    session = await rig.open("pwd; exec cat", name="Fix it!", worktree="", work_dir=str(repo.path / "docs"))
    await rig.shows(session, session.work_dir)
    tree = Repository(Path(session.work_dir).parent)
    assert not tree.path.is_relative_to(repo.path) and session.work_dir.endswith("/docs")
    assert session.branch == tree.git("branch", "--show-current") == "af/fix-it"
    assert (tree.path / "app.py").read_text() == "one\ntwo\nthree\n"
    assert (repo.git("branch", "--show-current"), repo.git("status", "-s")) == ("main", "M app.py")


async def test_many_at_once_get_a_branch_each(rig, repo):
    sessions = await gather(lambda _: rig.open("exec cat", name="w", worktree=""), range(6))
    assert len({each.branch for each in sessions}) == len(repo.worktrees()) == 6


async def test_files_are_copied_in_and_the_setup_runs_first(rig, repo):
    repo.write({".env": "KEY=1", "build/a b.cfg": "x", "build/other": "y"})
    (rig.sandbox.root / "link").symlink_to(repo.path)
    setup = 'cat .env >build/made; echo "$AF_REPOSITORY" >>build/made'
    configure(rig, rig.sandbox.root / "link", copy=[".env", "build/*.cfg", "absent"], setup=setup)
    session = await finished(rig, worktree="feature/x")
    tree = Path(session.work_dir)
    assert sorted(os.listdir(tree / "build")) == ["a b.cfg", "made"]
    assert (tree / "build/made").read_text() == f"KEY=1{repo.path}\n"

    assert (await cleanup.rm(rig.engine, session.id)).kept == ""
    await assert_nothing_made(rig, repo)


@pytest.mark.parametrize(
    ("options", "settings", "error", "message"),
    [
        ({"worktree": "main"}, {}, AfError, "branch main is in use in /"),
        ({"worktree": "-f"}, {}, UsageError, "cannot be a branch's name"),
        ({"worktree": "main/x"}, {}, AfError, "git cannot make a worktree"),
        ({"work_dir": "/no/such"}, {}, AfError, "there is no folder /no/such"),
        ({"work_dir": "/"}, {}, AfError, "not in a git repository"),
        ({}, {"setup": "touch x; echo no compiler; exit 7"}, AfError, "exited with 7.*no compiler"),
        ({}, {"copy": ["../secret"]}, SetupError, "not a path inside the repository"),
        ({"effort": "high"}, {"setup": "touch untracked"}, UsageError, "no use for --effort"),
    ],
)
async def test_a_failure_leaves_nothing_half_made(rig, repo, options, settings, error, message):
    configure(rig, repo.path.name, **settings)
    with pytest.raises(error, match=message):
        await rig.open("exec cat", **{"worktree": ""} | options)
    await assert_nothing_made(rig, repo)


async def test_a_repository_needs_a_commit(rig):
    Repository(rig.work).git("init")
    with pytest.raises(AfError, match="has no commits yet"):
        await rig.open("exec cat", worktree="")


async def test_a_copy_of_the_recipe_gets_its_own_worktree(rig, repo):
    session = await rig.open("exec cat", worktree="mine", work_dir=str(repo.path / "docs"))
    spec = rig.host_sessions.records[session.id].recipe.reusable
    assert (spec.work_dir, spec.worktree) == (str(repo.path / "docs"), "")
