"""Git repositories to test in, and a crash to recover from."""

import subprocess
from pathlib import Path

from agentfactory.core.ops.sessions import ending
from tests.support.sandbox import eventually, is_running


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
    await ending.kill(rig.engine, session.id)
    return session


def crash(rig):
    """Ends the tmux server and all in it, as a reboot does."""
    pids = rig.tmux("list-panes", "-a", "-F", "#{pid} #{pane_pid}").split()
    rig.tmux("kill-server")
    eventually(lambda: not any(map(is_running, pids)))
