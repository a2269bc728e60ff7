"""Git repositories to test in, and a crash to recover from."""

import os
import subprocess
from pathlib import Path

from agentfactory.core.sessions import termination
from tests.support.sandbox import eventually, is_running

_SHELL_HELPERS = """
main=$(dirname "$(git rev-parse --path-format=absolute --git-common-dir)")
save() { echo "${2:-work}" >>"$1" && git add -f "$1" && git commit -qm "Change $1"; }
in_main() (cd "$main" && "$@")
# Changes a file's first byte, and neither its size nor its time.
disguise() (
    stamp=$(mktemp) && touch -r "$1" "$stamp"
    printf '#' | dd of="$1" conv=notrunc 2>/dev/null
    touch -r "$stamp" "$1" && rm "$stamp"
)
collect() { git reflog expire --expire=now --all && git gc -q --prune=now; }
"""

# Shell commands that give a repository a filter that works as git-lfs does, by writing in `.git`.
LARGE_FILE_STORE = """
mkdir .git/large
git config filter.large.clean "cat >$main/.git/large/new; sum=\\$(cksum <$main/.git/large/new | tr ' ' -);
    mv $main/.git/large/new $main/.git/large/\\$sum; echo \\$sum"
git config filter.large.smudge "cat $main/.git/large/\\$(cat)"
git config filter.large.required true
save .gitattributes '*.bin filter=large'
save model.bin weights
"""


class Repository:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path):
        repo = cls(path)
        repo.path.mkdir(exist_ok=True)
        repo.git("init", "-q", "-b", "main")
        repo.commit(
            {"app.py": "one\ntwo\nthree\n", "docs/guide.md": "guide\n", ".gitignore": ".env\nbuild/\n"}
        )
        return repo

    def git(self, *words, input=None, check=True):
        argv = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *words]
        done = subprocess.run(argv, cwd=self.path, input=input, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode().strip()

    def sh(self, script, check=True):
        """Runs shell commands at the top, as an agent would, and returns what they print."""
        env = os.environ | {"GIT_EDITOR": "true"}
        for role in ("AUTHOR", "COMMITTER"):
            env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.com"}
        argv = ["sh", "-ec", _SHELL_HELPERS + script]
        done = subprocess.run(argv, cwd=self.path, env=env, stdin=subprocess.DEVNULL, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.decode(errors="replace").strip()

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files):
        self.write(files)
        self.git("add", "-f", "--", *files)
        self.git("commit", "-q", "-m", "Change")

    def contents(self):
        """Every file, git's own included."""
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}

    def branches(self):
        return self.git("branch", "--format=%(refname:short)").split()

    def worktrees(self):
        return self.git("worktree", "list").splitlines()[1:]


async def finished(rig, **options):
    """A session that has been opened and killed."""
    session = await rig.open("exec cat", **options)
    await termination.kill(rig.engine, session.id)
    return session


def crash(rig):
    """Ends the tmux server and all in it, as a reboot does."""
    pids = rig.tmux("list-panes", "-a", "-F", "#{pid} #{pane_pid}").split()
    rig.tmux("kill-server")
    eventually(lambda: not any(map(is_running, pids)))
