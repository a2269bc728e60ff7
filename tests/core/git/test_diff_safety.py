"""A diff outlives `git gc`, sees what git overlooks, and writes nothing to the repository."""

import os
import shutil

import pytest

from agentfactory.core.git import changes, diffstat
from tests.core.git.test_diff import started, summary
from tests.support.repository import LARGE_FILE_STORE, Repository
from tests.support.rig import until

REWRITE = "echo more >>app.py; git rm -qf docs/guide.md; git commit -qa --amend -m Again; collect"
REWRITTEN = {"app.py": ("modified", (1, 0)), "docs/guide.md": ("deleted", (0, 1))}


def state(repo):
    """Times too, since git touches an object that it finds it has already."""
    stats = {path: path.lstat() for path in (repo.path / ".git").rglob("*")}
    return repo.contents(), {path: (each.st_mtime_ns, each.st_ctime_ns) for path, each in stats.items()}


def record_as_version_0_5_0(rig, repo, session):
    baseline = rig.data / "baselines" / session.id
    shutil.rmtree(baseline)
    repo.sh(f"""mkdir -p {baseline}/objects/info; echo $main/.git/objects >{baseline}/objects/info/alternates
        cp -p .git/index {baseline}/index; touch {baseline}/unread; git write-tree >{baseline}/tree""")


@pytest.mark.parametrize(
    "first", ["", "echo staged >>app.py; git add app.py", "git update-index --split-index"]
)
async def test_it_outlives_the_commit_that_it_began_from(rig, repo, first):
    repo.sh(first)
    session = await started(rig)
    await until(lambda: list(rig.data.glob(f"baselines/{session.id}/objects/pack/blobs-*.idx")))
    repo.sh(f"{REWRITE}; git update-index --no-split-index; rm -f .git/sharedindex.*")
    assert await summary(rig, session) == REWRITTEN


async def test_sessions_share_a_copy_that_outlives_the_first(rig, repo):
    first, second = await started(rig), await started(rig)
    await until(lambda: len(list(rig.data.glob("baselines/*/objects/pack/blobs-*.idx"))) == 2)
    shutil.rmtree(rig.data / "baselines" / first.id)
    repo.sh(REWRITE)
    assert await summary(rig, second) == REWRITTEN


async def test_a_large_checkout_is_copied_beside_the_agent(rig, repo):
    repo.commit({f"src/{'long' * 20}{number}": f"{number}\n" for number in range(800)})
    session = await started(rig)
    await until(lambda: list(rig.data.glob(f"baselines/{session.id}/objects/pack/blobs-*.idx")))
    repo.sh(REWRITE)
    assert await summary(rig, session) == REWRITTEN


@pytest.mark.parametrize(("then", "lines"), [("git commit -qam More", 2), ("git commit -qa --amend -C@", 5)])
async def test_an_old_baseline_that_gc_broke_shows_more_rather_than_nothing(rig, repo, then, lines):
    repo.sh("echo staged >>app.py; git add app.py")
    session = await started(rig)
    record_as_version_0_5_0(rig, repo, session)
    repo.sh(f"echo more >>app.py; {then}; collect")
    assert await summary(rig, session) == {"app.py": ("modified", (lines, 0))}


@pytest.mark.parametrize("baseline", ["new", "old", "none"])
@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
async def test_files_that_git_overlooks_are_shown(rig, repo, flag, baseline):
    repo.git("update-index", flag, "app.py", "docs/guide.md")
    session = await started(rig)
    if baseline == "old":
        record_as_version_0_5_0(rig, repo, session)
    elif baseline == "none":
        (rig.data / "baselines" / session.id / "tree").unlink()
    repo.sh("echo more >>app.py; rm docs/guide.md")
    assert await summary(rig, session) == REWRITTEN


async def test_what_a_sparse_checkout_leaves_out_is_not_deleted(rig, repo):
    repo.commit({"src/a": "a\n"})
    repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "src")
    session = await started(rig)
    assert await summary(rig, session) == {}
    repo.git("sparse-checkout", "set", "other")
    repo.write({"docs/guide.md": "guide\nmore\n"})
    assert await summary(rig, session) == {"docs/guide.md": ("modified", (1, 0))}


async def test_no_filter_runs_and_nothing_is_written(rig, repo):
    repo.sh(f"{LARGE_FILE_STORE}save same.bin; save dirty.bin; echo x >>dirty.bin; cp app.py copy")
    before = state(repo)
    session = await started(rig)
    repo.sh("touch *.bin")
    assert await changes.diff(rig.engine, session.id) == ""
    assert state(repo) == before

    repo.sh("save app.py; echo more >>model.bin; echo x >new.bin")
    before = state(repo)
    assert await summary(rig, session) == {
        "app.py": ("modified", (1, 0)),
        "model.bin": ("modified", (1, 0)),
        "new.bin": ("added", (1, 0)),
    }
    assert (await diffstat.diffstats(rig.host_sessions, [session.id]))[session.id].files == 3
    assert state(repo) == before


async def test_filtered_files_past_the_limits_are_known_by_their_stamps(rig, repo):
    repo.sh(
        f"{LARGE_FILE_STORE}for name in a b c; do head -c 17000000 /dev/zero >$name.bin; done; save a.bin"
    )
    repo.sh("git add .; git commit -qm Large")
    session = await started(rig, worktree="")
    assert await summary(rig, session) == {}
    Repository(session.work_dir).sh("echo more >>a.bin; rm b.bin")
    assert {path: change for path, (change, _) in (await summary(rig, session)).items()} == {
        "a.bin": "modified",
        "b.bin": "deleted",
    }


async def test_an_old_baseline_does_not_show_unchanged_filtered_files(rig, repo):
    repo.sh(f"{LARGE_FILE_STORE}save same.bin; touch -t 202001010000 same.bin")
    session = await started(rig)
    record_as_version_0_5_0(rig, repo, session)
    os.utime(rig.data / "baselines" / session.id / "tree", (1.7e9, 1.7e9))
    repo.sh("echo more >>model.bin")
    assert list(await summary(rig, session)) == ["model.bin"]


async def test_line_endings_are_read_as_git_reads_them(rig, repo):
    repo.commit({"crlf": b"a\r\nb\r\n"})
    repo.git("config", "core.autocrlf", "true")
    session = await started(rig, worktree="")
    Repository(session.work_dir).sh(r"printf 'c\r\n' | tee -a crlf >>app.py; touch docs/guide.md")
    assert await summary(rig, session) == {"app.py": ("modified", (1, 0)), "crlf": ("modified", (1, 0))}
