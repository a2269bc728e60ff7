"""Whatever is done in a worktree, all that could be found before a clean-up can be found after it."""

import os
import random
import re
import shutil
import subprocess

import pytest

from agentfactory.core.config.settings import Repository as RepositorySettings
from agentfactory.core.sessions import cleanup
from tests.support.repository import Repository, finished
from tests.support.rig import Rig

SEEDS = int(os.environ.get("AF_TEST_SEEDS", 6))
WORKTREES = 8
SETTINGS = [
    "",
    "git config core.autocrlf true",
    "git config core.ignoreStat true",
    "git config core.logAllRefUpdates false",
    "git config core.trustctime false; git config status.showUntrackedFiles no",
    "git config filter.strip.clean 'sed /token/d'; save .gitattributes '*.md filter=strip'",
]
# `$new` is a token that nothing else has, and `$file` is one of FILES.
FILES = ["app.py", "docs/guide.md", ".env", "notes", "build/out", "docs/.git/x", "odd\nname"]
WRITE = 'mkdir -p "$(dirname "$file")"; echo $new >>"$file"'
COMMIT = f'{WRITE}; git add -f "$file"; git commit -qm Change'
STEPS = [
    WRITE,
    COMMIT,
    COMMIT,
    f"{COMMIT}; in_main git merge -q $branch || in_main git merge --abort",
    f"git checkout -q --detach; {COMMIT}; git checkout -q $branch",
    f"{COMMIT}; git reset -q --hard HEAD~",
    f"{COMMIT}; git update-ref refs/worktree/$new HEAD; git reset -q --hard HEAD~",
    f'{WRITE}; git add -f "$file"; git show "HEAD:$file" >"$file"',
    f'git update-index --assume-unchanged "$file"; {WRITE}',
    f'git update-index --skip-worktree "$file"; {WRITE}',
    f"{WRITE}; git stash -qu",
    f"{WRITE}; GIT_SEQUENCE_EDITOR='echo break >' git rebase -i --autostash HEAD",
    "touch -r .env ../stamp; printf $new | dd of=.env conv=notrunc; touch -r ../stamp .env",
    'echo $new >"$file"; git commit -qa --amend --no-edit',
    "git commit -q --allow-empty -m $new",
    "git commit -q --amend -m $new",
    "git checkout -q --detach main",
    "git checkout -q $branch",
    "git checkout -qb side-$$",
    "git reset -q --hard main",
    "git reset -q --soft HEAD~",
    "git clean -qfd",
    "git stash pop",
    "git rebase main",
    "git merge main",
    "git status",
    "touch app.py",
    "in_main save upstream-$$",
    "in_main git merge -q $branch || in_main git merge --abort",
]


def tokens(repo, worktrees):
    """Those in any file, and in any object that git keeps through a collection."""
    repo.git("-c", "gc.worktreePruneExpire=never", "gc", "-q", "--prune=now")
    argv = ["git", "cat-file", "--batch-all-objects", "--batch"]
    texts = [subprocess.run(argv, cwd=repo.path, capture_output=True, check=True).stdout]
    texts += [text for folder in (repo.path, worktrees) for text in Repository(folder).contents().values()]
    return set(re.findall(rb"token\d{6}", b"\n".join(texts)))


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_nothing_that_was_written_is_lost(sandbox, engine, repo, seed):
    rig, chance = Rig(sandbox, engine, "local"), random.Random(seed)
    repo.sh(SETTINGS[seed % len(SETTINGS)])
    repo.write({".env": "KEY=a long enough value\n"})
    engine.settings.worktrees = {str(repo.path): RepositorySettings(copy=[".env"])}
    sessions, history = [], []
    for number in range(WORKTREES):
        sessions.append(session := await finished(rig, worktree=f"topic-{number}"))
        for step in chance.choices(STEPS, k=chance.randint(1, 5) if number else 0):
            values = f"new=token{len(history):06} file='{chance.choice(FILES)}' branch={session.branch}"
            history.append(f"set +e; {values}; {step}")
            Repository(session.work_dir).sh(history[-1], check=False)
        if chance.random() < 0.15:
            shutil.rmtree(session.work_dir)

    before = tokens(repo, rig.data / "worktrees")
    for session in chance.sample(sessions, WORKTREES // 2):
        await cleanup.rm(engine, session.id)
    await cleanup.prune(engine)
    for facts in rig.data.glob("checkouts/*/worktree"):
        os.utime(facts, (0, 0))
    await cleanup.prune_worktrees(engine)

    assert before and before - tokens(repo, rig.data / "worktrees") == set(), "\n".join(history)
    assert not os.path.exists(sessions[0].work_dir) and sessions[0].branch not in repo.branches()
