import os
import shutil

import anyio
import pytest

from agentfactory.core.git import changes, diffstat
from agentfactory.core.git.diffstat import DiffStat
from agentfactory.core.model.errors import AfError
from agentfactory.core.monitor import overview
from tests.support.repository import Repository
from tests.support.rig import until


async def started(rig, **options):
    session = await rig.open("exec cat", **options)
    await until(lambda: os.path.exists(f"{rig.host_sessions.host.data_dir}/baselines/{session.id}/tree"))
    return session


async def summary(rig, session):
    files = await changes.changed_files(rig.engine, session.id)
    return {
        file.path: (file.change, "binary" if file.binary else (file.added, file.removed)) for file in files
    }


@pytest.mark.parametrize("worktree", [None, ""])
async def test_it_shows_everything_since_the_start(rig, repo, worktree):
    repo.commit({"gone": "x\n", "old name": "kept\nas\nit\nwas\n"})
    session = await started(rig, worktree=worktree)
    assert await changes.diff(rig.engine, session.id) == ""
    tree = Repository(session.work_dir)
    tree.commit({"committed.py": "a\n", "build/forced": "f\n"})
    tree.write(
        {"app.py": "one\n2\nthree\n", "-new é.txt": "b\nc\n", 'q"\tx': "d\n", "logo": b"\0\1", ".env": "e"}
    )
    (tree.path / "gone").unlink()
    (tree.path / "old name").rename(tree.path / "new name")
    (tree.path / "link").symlink_to("nowhere")
    Repository.create(tree.path / "nested")
    assert await summary(rig, session) == {
        "committed.py": ("added", (1, 0)),
        "build/forced": ("added", (1, 0)),
        "app.py": ("modified", (1, 1)),
        "-new é.txt": ("added", (2, 0)),
        'q"\tx': ("added", (1, 0)),
        "logo": ("added", "binary"),
        "gone": ("deleted", (0, 1)),
        "new name": ("renamed", (0, 0)),
        "link": ("added", (1, 0)),
    }
    assert await diffstat.diffstats(rig.host_sessions, [session.id]) == {
        session.id: DiffStat(session.branch, 9, 7, 2)
    }


async def test_earlier_changes_are_not_the_agents_and_nothing_is_touched(rig, repo):
    repo.write({"app.py": "mine\n", "notes": "mine\n", "staged": "mine\n", "scratch": "mine\n"})
    repo.git("add", "staged")
    (repo.path / "docs/guide.md").unlink()
    before = repo.contents()
    session = await started(rig)
    assert await changes.diff(rig.engine, session.id) == ""
    assert repo.contents() == before

    repo.write({"notes": "mine\nagent's\n"})
    repo.commit({"app.py": "mine\n", ".gitignore": ".env\nbuild/\nscratch\n"})
    repo.git("gc", "-q", "--prune=now")
    before = repo.contents()
    assert await summary(rig, session) == {"notes": ("modified", (1, 0)), ".gitignore": ("modified", (1, 0))}
    assert repo.contents() == before


async def test_a_path_that_changes_its_kind(rig, repo):
    session = await started(rig)
    shutil.rmtree(repo.path / "docs")
    (repo.path / "docs").symlink_to("/")
    (repo.path / "app.py").unlink()
    repo.write({"app.py/main.py": "x\n"})
    assert await summary(rig, session) == {
        "app.py": ("deleted", (0, 3)),
        "app.py/main.py": ("added", (1, 0)),
        "docs": ("added", (1, 0)),
        "docs/guide.md": ("deleted", (0, 1)),
    }


async def test_huge_files_and_crowds_of_files_are_not_read(rig, repo):
    repo.write({f"data/{number}": "x\n" for number in range(1100)})
    with open(repo.path / "before.pt", "wb") as file:
        file.truncate(50 << 30)
    session = await started(rig)
    with open(repo.path / "after.pt", "wb") as file:
        file.truncate(50 << 30)
    repo.write({"data/999": "edited\n"})
    assert await summary(rig, session) == {"after.pt": ("added", "binary"), "data/999": ("added", (1, 0))}


async def test_a_slow_checkout_does_not_hold_the_agent_up(rig, repo):
    gate = rig.sandbox.root / "gate"
    repo.git(
        "config", "filter.slow.clean", f"while [ ! -e {gate} ] && [ -d {rig.work} ]; do sleep 0.05; done; cat"
    )
    repo.write({".git/info/attributes": "notes filter=slow\n", "notes": "mine\n"})
    session = await rig.open("exec cat")
    gate.touch()
    await until(lambda: (rig.data / f"baselines/{session.id}/tree").exists())
    assert await changes.diff(rig.engine, session.id) == ""


async def test_no_commits_yet_and_a_merge_in_conflict(rig):
    repo = Repository(rig.work)
    repo.git("init", "-b", "main")
    unborn = await started(rig)
    repo.commit({"a": "1\n"})
    assert await summary(rig, unborn) == {"a": ("added", (1, 0))}
    repo.git("checkout", "-b", "other")
    repo.commit({"a": "2\n"})
    repo.git("checkout", "main")
    repo.commit({"a": "3\n"})
    repo.git("merge", "other", check=False)
    merging = await started(rig)
    repo.write({"a": "3\n"})
    assert await summary(rig, merging) == {"a": ("modified", (0, 4))}


async def test_without_its_baseline_it_compares_with_the_first_commit(rig, repo):
    session = await started(rig)
    shutil.rmtree(f"{rig.host_sessions.host.data_dir}/baselines")
    repo.commit({"new": "x\n"})
    assert await summary(rig, session) == {"new": ("added", (1, 0))}


async def test_no_repository_and_a_folder_that_has_gone(rig, repo):
    outside, inside = await rig.open("exec cat", work_dir="/"), await started(rig, worktree="")
    shutil.rmtree(inside.work_dir)
    with pytest.raises(AfError, match="did not start in a git repository"):
        await changes.diff(rig.engine, outside.id)
    with pytest.raises(AfError, match="there is no folder"):
        await changes.diff(rig.engine, inside.id)
    assert await diffstat.diffstats(rig.host_sessions, [outside.id, inside.id]) == {}


async def test_diffstats_follow_the_agent(rig, repo, monkeypatch):
    monkeypatch.setattr(diffstat, "_LEAST_PAUSE", 0.05)
    monkeypatch.setattr(diffstat, "_TIME_SHARE", 1)
    session, seen = await started(rig), {}
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(overview.watch, rig.engine, lambda: None)
        tasks.start_soon(diffstat.watch_diffstats, rig.engine, seen.update)
        await until(lambda: seen.get(session.id) == DiffStat("main"))
        repo.git("checkout", "-b", "topic")
        repo.write({"new": "x\ny\n"})
        rig.tmux("send-keys", "-t", f"=af-{session.id}:", "wrote it")
        await until(lambda: seen[session.id] == DiffStat("topic", 1, 2, 0))
        tasks.cancel_scope.cancel()


def test_the_command_prints_a_patch_that_applies(sandbox, repo):
    repo.commit({"crlf": b"a\r\n"})
    sandbox.open("exec cat", "--name", "api", "--worktree")
    tree = Repository(sandbox.json("status", "api")["work_dir"])
    tree.write({"crlf": b"\x1b[31m\xff\r\n"})
    screen = sandbox.terminal("af diff api | git apply && af diff api && af diff api --stat").shows(
        "[ended 0]"
    )
    assert (repo.path / "crlf").read_bytes() == b"\x1b[31m\xff\r\n"
    assert "+␛[31m" in screen and "modified  +1 -1  crlf" in screen
    assert [each["path"] for each in sandbox.json("diff", "api")] == ["crlf"]
