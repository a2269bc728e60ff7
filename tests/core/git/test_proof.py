"""A worktree goes only when every file, commit, operation and process in it is accounted for."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agentfactory.core.config.settings import Repository as RepositorySettings
from agentfactory.core.fleet import runner
from agentfactory.core.sessions import cleanup
from agentfactory.core.shell import scripts
from tests.support.repository import LARGE_FILE_STORE, Repository, finished
from tests.support.rig import Rig

SUBMODULE = """
git init -q ../lib && (cd ../lib && save lib.py)
git -c protocol.file.allow=always submodule -q add ../lib lib && git commit -qm Library
"""
INITIALISE = "git -c protocol.file.allow=always submodule -q update --init"
CRLF = "git config core.autocrlf true"
LOSSY_FILTER = "git config filter.strip.clean 'sed /secret/d'; save .gitattributes '*.py filter=strip'"
OTHER_BRANCH = "git checkout -qb other; save other.py; git checkout -q main"
NO_REFLOGS = "git config core.logAllRefUpdates false"
LEAVE_A_COMMIT = "git checkout -q --detach; save new.py; git checkout -q topic"
MERGE = "in_main git merge -q topic"
ODD_NAMES = r"""for name in 'a"b' 'a\b' "$(printf 'a\nb\t\377\r')" ' é ' -n; do echo x >"./$name"; done"""

# Each is what the repository has first, what the agent does, and what af then says.
KEPT = {
    "assume-unchanged": ("", "git update-index --assume-unchanged app.py; disguise app.py", "app.py"),
    "skip-worktree": ("", "git update-index --skip-worktree app.py; echo x >>app.py", "app.py"),
    "outside the sparse cone": (
        "git sparse-checkout set src",
        "mkdir -p docs; echo x >docs/guide.md",
        "guide",
    ),
    "ignoreStat": ("git config core.ignoreStat true", "echo x >>app.py", "app.py"),
    "no ctime": ("git config core.trustctime false", "disguise app.py", "app.py"),
    "fileMode": ("git config core.fileMode false", "chmod +x app.py", "app.py"),
    "ignoreCase": ("git config core.ignoreCase true", "echo x >APP.py", "APP.py"),
    "copied file, disguised": ("", "disguise .env", ".env"),
    "lossy filter": (LOSSY_FILTER, "echo secret >>app.py; git add app.py", "app.py"),
    "line endings": ("git config core.autocrlf input", r"printf 'guide\r\n' >docs/guide.md", "guide.md"),
    "large file": (LARGE_FILE_STORE, "disguise model.bin", "model.bin"),
    "deleted": ("", "rm app.py", "app.py"),
    "staged only": ("", "echo x >>app.py; git add app.py; git show HEAD:app.py >app.py", "app.py"),
    "intent to add": ("", "touch new; git add -N new; rm new", "new"),
    "excluded": ("echo notes >>.git/info/exclude", "echo x >notes", "ignored files, such as notes"),
    "nested repository": ("", "git init -q docs", "docs/.git/"),
    "nested .git file": ("", "echo x >docs/.git", "docs/.git"),
    "nested worktree": ("", "git worktree add -q --detach build/inner", "build/inner"),
    "fifo": ("", "mkfifo pipe", "pipe"),
    "link": ("ln -s a link; git add link; git commit -qm Link", "ln -sf b link", "link"),
    "odd name": ("", r"""echo x >"$(printf 'app.py\n.env')" """, r"app.py\n.env"),
    "submodule's folder": (SUBMODULE, "echo x >lib/new.py", "lib/new.py"),
    "submodule's commit": (
        SUBMODULE,
        f"{INITIALISE}; (cd lib; save x); git submodule deinit -f lib",
        "modules",
    ),
    "left detached": ("", LEAVE_A_COMMIT, "on no branch"),
    "reset": ("", "save new.py; git reset -q --hard HEAD~", "on no branch"),
    "empty commit": ("", "git commit -q --allow-empty -m Notes; git reset -q HEAD~", "on no branch"),
    "amended away": ("", f"save new.py; echo 2 >new.py; git commit -qa --amend -C@; {MERGE}", "rewritten"),
    "only pushed": ("", f"{LEAVE_A_COMMIT}; git update-ref refs/remotes/origin/x HEAD@{{1}}", "on no branch"),
    "another branch": ("", "git checkout -qb other; save new.py", "not merged"),
    "reflogs off": (NO_REFLOGS, LEAVE_A_COMMIT, "on no branch"),
    "reflog expired": ("", f"{LEAVE_A_COMMIT}; git reflog expire --expire-unreachable=now --all", "reflog"),
    "ORIG_HEAD": ("", "git update-ref ORIG_HEAD $(git commit-tree -m Work @^{tree})", "on no branch"),
    "worktree ref": ("", "git update-ref refs/worktree/mark HEAD", "refs/worktree/mark"),
    "grafted": ("", "save new.py; git replace --graft main topic", "not merged"),
    "stash": ("", "echo x >>app.py; git stash -q", "stash"),
    "config": ("git config extensions.worktreeConfig true", "git config --worktree a.b c", "config.worktree"),
    "autostash": (
        "",
        "echo x >>app.py; GIT_SEQUENCE_EDITOR='echo break >' git rebase -i --autostash HEAD",
        "rebase",
    ),
    "merge": (OTHER_BRANCH, "git merge -s ours --no-ff --no-commit other", "merge under way"),
    "am": ("", "echo junk | git am --patch-format=mbox || true", "git am"),
    "cherry-pick": ("save a", "git cherry-pick HEAD || true", "cherry-pick"),
    "bisect": ("", "git bisect start", "bisect"),
    "index.lock": ("", 'touch "$(git rev-parse --git-path index.lock)"', "index.lock"),
    "unknown file": ("", 'echo x >"$(git rev-parse --git-dir)/notes"', "notes"),
    "broken index": ("", 'echo x >"$(git rev-parse --git-path index)"', "cannot check"),
}
REMOVED = {
    "looked around": ("", "git status; git diff; touch app.py; mkdir empty"),
    "looked at a commit": (OTHER_BRANCH, "git checkout -q --detach other; git checkout -q topic"),
    "still on that commit": (OTHER_BRANCH, "git checkout -q --detach other"),
    "merged": (
        "",
        f"ln -s a link; git add link; save run; chmod +x run; git rm -q app.py; save run; {MERGE}",
    ),
    "rebased and merged": ("", f"save new.py; in_main save other.py; git rebase -q main; {MERGE}"),
    "rebased over an edit": (
        "seq 20 >list; save list",
        f"save list; (cd $main; (echo 0; cat list) >new; mv new list; git commit -qam Zero); git rebase main; {MERGE}",
    ),
    "amended with more": ("", f"save new.py; echo x >more; git add more; git commit -q --amend -C@; {MERGE}"),
    "stash popped": ("", f"echo x >>app.py; git stash; git stash pop; save app.py; {MERGE}; git gc -q"),
    "the user's stash": ("echo x >>app.py; git stash -q", ""),
    "after gc": ("", "in_main collect"),
    "reflogs off": (NO_REFLOGS, f"save new.py; {MERGE}"),
    "empty submodule": (SUBMODULE, ""),
    "CRLF": (CRLF, "touch app.py"),
    "large files": (LARGE_FILE_STORE, "touch model.bin"),
    "sparse": ("git sparse-checkout set src", "git status"),
    "ignoreStat": ("git config core.ignoreStat true", ""),
    "odd names": (f"{ODD_NAMES}; git add .; git commit -qm Odd", ODD_NAMES),
}


@pytest.fixture
def rig(sandbox, engine):
    """These scripts are the same on every host, so one will do."""
    return Rig(sandbox, engine, "local")


async def worked_in(rig, repo, first="", then="", setup=""):
    repo.sh(first)
    repo.write({".env": "KEY=1"})
    rig.engine.settings.worktrees = {str(repo.path): RepositorySettings(copy=[".env"], setup=setup)}
    session = await finished(rig, worktree="topic")
    Repository(session.work_dir).sh(then)
    return session


async def remove(rig, session):
    return (await cleanup.rm(rig.engine, session.id)).kept


async def prune(rig):
    for facts in rig.data.glob("checkouts/*/worktree"):
        os.utime(facts, (0, 0))
    return [each.kept for each in await cleanup.prune_worktrees(rig.engine)]


@pytest.mark.parametrize("case", KEPT)
async def test_what_is_not_accounted_for_is_kept(rig, repo, case):
    first, then, why = KEPT[case]
    session = await worked_in(rig, repo, first, then)
    tree = Repository(session.work_dir)
    before = tree.contents()
    where, _, said = (await remove(rig, session)).partition(": it has ")
    assert session.work_dir in where and why in said
    assert tree.contents() == before and "topic" in repo.branches()


@pytest.mark.parametrize("case", REMOVED)
async def test_ordinary_use_is_cleaned_up(rig, repo, case):
    session = await worked_in(rig, repo, *REMOVED[case])
    assert await remove(rig, session) == ""
    assert not os.path.exists(session.work_dir) and repo.worktrees() == [] and "topic" not in repo.branches()


async def test_what_the_setup_made_goes_with_the_worktree(rig, repo):
    setup = f"""{INITIALISE}; echo x >>app.py; ln -s "$AF_REPOSITORY/docs" data; git init -q build/tool
        ln "$AF_REPOSITORY/../cached" build/linked"""
    session = await worked_in(rig, repo, f"{SUBMODULE}echo x >../cached", "git -C lib status", setup)
    repo.sh("ln ../cached ../linked-again")
    assert await remove(rig, session) == ""
    assert not os.path.exists(session.work_dir) and (repo.path / "docs/guide.md").exists()


async def test_files_linked_only_to_each_other_are_no_copy(rig, repo):
    session = await worked_in(rig, repo, then="disguise a", setup="echo x >a; ln a b")
    assert "untracked files" in await remove(rig, session)


@pytest.mark.parametrize("case", ["left detached", "staged only", "autostash", "worktree ref"])
async def test_gits_record_outlives_the_folder_if_it_holds_work(rig, repo, case):
    first, then, why = KEPT[case]
    session = await worked_in(rig, repo, first, then)
    shutil.rmtree(session.work_dir)
    kept = await remove(rig, session)
    assert "record" in kept and why in kept and len(repo.worktrees()) == 1


async def test_an_empty_record_goes_and_a_moved_worktree_stays(rig, repo):
    gone, moved = await finished(rig, worktree="gone"), await finished(rig, worktree="moved")
    shutil.rmtree(gone.work_dir)
    repo.git("worktree", "move", moved.work_dir, str(rig.sandbox.root))
    assert await remove(rig, gone) == "" and "moved to" in await remove(rig, moved)
    assert repo.branches() == ["main", "moved"] and len(repo.worktrees()) == 1


async def test_a_branch_stays_for_the_commits_in_its_reflog(rig, repo):
    session = await worked_in(rig, repo, then="save new.py; git reset -q --hard HEAD~")
    repo.git("worktree", "remove", "--force", session.work_dir)
    assert "kept the branch topic" in await remove(rig, session)
    assert repo.git("show", "topic@{1}:new.py") == "work"


async def test_two_worktrees_do_not_each_rely_on_the_other(rig, repo):
    first = await worked_in(rig, repo, then="save new.py")
    second = await finished(rig, worktree="second", work_dir=first.work_dir)
    Repository(first.work_dir).git("reset", "--hard", "HEAD~")
    await remove(rig, second)
    await remove(rig, first)
    await prune(rig)
    repo.git("gc", "--prune=now")
    assert "Change new.py" in repo.git("log", "--all", "--reflog", "--format=%s")


@pytest.mark.parametrize("tool", ["find", "stat", "awk", "cmp", "ls", "mktemp", "git"])
async def test_a_check_that_cannot_run_keeps_the_worktree(rig, repo, monkeypatch, tool):
    session = await worked_in(rig, repo)
    (rig.home / tool).symlink_to(shutil.which("false"))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", f"{rig.home}:{os.environ['PATH']}")
        assert session.work_dir in await remove(rig, session)
    assert await prune(rig) == [""]


@pytest.mark.skipif(os.getuid() == 0, reason="root can read any folder")
async def test_a_folder_that_cannot_be_read_is_kept(rig, repo):
    session = await worked_in(rig, repo, then="mkdir closed; echo x >closed/notes; chmod 0 closed")
    kept = await remove(rig, session)
    os.chmod(f"{session.work_dir}/closed", 0o700)
    assert "cannot be read" in kept


USES = {
    "folder": "os.chdir(top + '/docs')",
    "file": "held = open(top + '/app.py')",
    "mapping": "fd = os.open(top + '/app.py', 0); held = mmap.mmap(fd, 0, prot=1); os.closerange(fd, fd + 9)",
}


def start_user(session, code, **options):
    program = f"import mmap, os, sys; top = sys.argv[1]; {code}; print(flush=True); sys.stdin.read()"
    argv = [sys.executable, "-c", program, session.work_dir]
    process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", **options)
    process.stdout.readline()
    return process


@pytest.mark.parametrize("use", USES)
async def test_a_worktree_stays_while_a_process_uses_it(rig, repo, use):
    rig.data.mkdir(exist_ok=True)
    (rig.data / "worktrees").symlink_to(rig.home)
    session = await worked_in(rig, repo)
    with start_user(session, USES[use]) as process:
        assert f"a running process, {process.pid} " in await remove(rig, session)
    assert await prune(rig) == [""]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
async def test_a_job_of_the_session_keeps_it_from_anywhere(rig, repo):
    session = await worked_in(rig, repo)
    with start_user(session, "pass", env={"AF_SESSION_ID": session.id}) as process:
        assert str(process.pid) in await remove(rig, session)


@pytest.mark.skipif(not shutil.which("lsof"), reason="needs lsof")
@pytest.mark.parametrize("use", USES)
async def test_lsof_finds_the_same_processes(rig, repo, use):
    session = await worked_in(rig, repo)
    script = runner.compose(rig.host_sessions.host, "git/prove_unused") + scripts.assign(
        root=session.work_dir
    )
    with start_user(session, USES[use]) as process:
        outcome = await rig.host_sessions.host.run(f"{script}users_by_lsof")
    assert (outcome.code, set(map(int, outcome.stdout.split()))) == (0, {process.pid})


@pytest.mark.parametrize(
    ("then", "why"),
    [
        ("touch app.py", ""),
        ("disguise .env", ".env"),
        ("disguise app.py", "app.py"),
        (LEAVE_A_COMMIT, "branch"),
    ],
)
async def test_a_worktree_that_version_0_5_0_made(rig, repo, then, why):
    session = await worked_in(rig, repo, CRLF)
    facts = rig.data / "checkouts" / session.id
    script = runner.compose(rig.host_sessions.host, "git/store") + scripts.assign(
        top=session.work_dir, facts=str(facts)
    )
    await rig.host_sessions.host.run(
        f"""{script}cd "$top" && rm "$facts/files" "$facts/git-files" && echo .env >"$facts/paths" &&
        stamps "$facts/paths" >"$facts/ignored"
        until touch "$facts/paths" && [ "$facts/paths" -nt "$facts/ignored" ]; do :; done"""
    )
    Repository(session.work_dir).sh(then)
    kept = await remove(rig, session)
    assert why in kept and bool(kept) == bool(why) == Path(session.work_dir).exists()
