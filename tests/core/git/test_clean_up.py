import os
import shutil
from pathlib import Path

import pytest

from agentfactory.core.config.settings import Repository as RepositorySettings
from agentfactory.core.sessions import cleanup
from tests.support.repository import Repository, finished


def commit_detached(tree):
    tree.git("checkout", "--detach")
    tree.commit({"new.py": "work"})


def hide_a_change(tree):
    tree.git("update-index", "--assume-unchanged", "app.py")
    tree.write({"app.py": "work"})


def hide_untracked_files(tree):
    tree.git("config", "status.showUntrackedFiles", "no")
    tree.write({"notes": "work"})


WORK = {
    "uncommitted": (lambda tree: tree.write({"app.py": "work"}), "uncommitted changes"),
    "untracked": (hide_untracked_files, "untracked files"),
    "ignored": (lambda tree: tree.write({"build/model.pt": "work"}), "such as build/model.pt"),
    "ignored, odd name": (lambda tree: tree.write({'build/a"\nb': "work"}), "ignored files"),
    "copied, then edited": (lambda tree: tree.write({".env": "KEY=2"}), "such as .env"),
    "unmerged": (lambda tree: tree.commit({"new.py": "work"}), "not merged"),
    "detached": (commit_detached, "not merged"),
    "hidden": (hide_a_change, "uncommitted changes, such as app.py"),
    "locked": (lambda tree: tree.git("worktree", "lock", "."), "git will not remove"),
    "broken": (lambda tree: (tree.path / ".git").unlink(), "git cannot check"),
}


@pytest.mark.parametrize("kind", WORK)
async def test_work_is_kept_and_af_says_where(rig, repo, kind):
    repo.write({".env": "KEY=1"})
    rig.engine.settings.worktrees = {str(repo.path): RepositorySettings(copy=[".env"])}
    session = await finished(rig, worktree="topic")
    tree, (work, why) = Repository(session.work_dir), WORK[kind]
    work(tree)
    before = tree.contents()
    kept = (await cleanup.rm(rig.engine, session.id)).kept
    assert session.work_dir in kept and why in kept
    assert tree.contents() == before and "topic" in repo.branches()


async def test_the_users_own_checkout_and_worktree_are_never_touched(rig, repo):
    own = Repository(rig.sandbox.root / "own")
    repo.git("worktree", "add", str(own.path))
    repo.write({"notes": "mine", ".env": "mine"})
    before = repo.contents() | own.contents()
    await finished(rig)
    await finished(rig, work_dir=str(own.path))
    assert [each.kept for each in await cleanup.prune(rig.engine)] == ["", ""]
    assert repo.contents() | own.contents() == before
    assert os.listdir(f"{rig.host_sessions.host.data_dir}/baselines") == []


async def test_merged_work_goes_but_a_branch_that_af_did_not_make_stays(rig, repo):
    repo.git("branch", "theirs")
    made, borrowed = await finished(rig, worktree="ours"), await finished(rig, worktree="theirs")
    Repository(made.work_dir).commit({"new.py": "work"})
    repo.git("merge", "ours")
    await cleanup.prune(rig.engine)
    assert not os.path.exists(made.work_dir) and not os.path.exists(borrowed.work_dir)
    assert repo.branches() == ["main", "theirs"]


async def test_an_unmerged_branch_outlives_its_folder(rig, repo):
    session = await finished(rig, worktree="topic")
    Repository(session.work_dir).commit({"new.py": "work"})
    shutil.rmtree(session.work_dir)
    repo.git("worktree", "prune")
    repo.git("checkout", "topic")
    assert "kept the branch topic" in (await cleanup.rm(rig.engine, session.id)).kept
    assert repo.git("show", "topic:new.py") == "work"


async def test_looking_at_a_commit_does_not_merge_it(rig, repo):
    session = await finished(rig, worktree="topic")
    Repository(session.work_dir).commit({"new.py": "work"})
    repo.git("checkout", "--detach", "topic")
    assert "not merged" in (await cleanup.rm(rig.engine, session.id)).kept


async def test_an_unused_worktree_goes_even_if_its_first_commit_was_rewritten(rig, repo):
    session = await finished(rig, worktree="topic")
    repo.git("commit", "--amend", "-m", "Reworded")
    assert (await cleanup.rm(rig.engine, session.id)).kept == ""
    assert (repo.branches(), repo.worktrees()) == (["main"], [])


async def test_a_worktree_that_another_session_uses_stays(rig, repo):
    session = await finished(rig, worktree="")
    await rig.open("exec cat", work_dir=f"{session.work_dir}/docs")
    assert "another session" in (await cleanup.rm(rig.engine, session.id)).kept
    assert os.path.exists(f"{session.work_dir}/app.py")


async def test_a_kept_worktree_goes_at_a_later_prune_once_it_is_merged(rig, repo):
    session, unforgotten = await finished(rig, worktree="topic"), await finished(rig, worktree="other")
    Repository(session.work_dir).commit({"new.py": "work"})
    await cleanup.rm(rig.engine, session.id)
    for facts in Path(rig.host_sessions.host.data_dir).glob("checkouts/*/worktree"):
        os.utime(facts, (0, 0))
    assert ["not merged" in each.kept for each in await cleanup.prune_worktrees(rig.engine)] == [True]
    repo.git("merge", "topic")
    assert [each.kept for each in await cleanup.prune_worktrees(rig.engine)] == [""]
    assert not os.path.exists(session.work_dir) and os.path.exists(unforgotten.work_dir)
