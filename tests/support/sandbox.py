"""A throwaway home, data folder and tmux server. `AF_TMUX` chooses the tmux that the tests run on."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agentfactory.app.demo.harness import HARNESS, NAME
from agentfactory.core.daemon_client.address import Address
from agentfactory.core.daemon_client.starter import running_pid

TMUX = shutil.which(os.environ.get("AF_TMUX") or "tmux")
AF = str(Path(sys.executable).with_name("af"))
PATIENCE = 30


def eventually(condition, timeout=PATIENCE):
    """Waits for a condition to be true, and returns its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never came true: {condition.__code__}"
        time.sleep(0.02)
    return value


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


class Sandbox:
    def __init__(self):
        # Short, because a socket's path is limited to about 100 bytes.
        self.root = Path(tempfile.mkdtemp(prefix="af", dir="/tmp")).resolve()
        self.home, self.work, self.data = self.root / "home", self.root / "work", self.root / "data"
        self.config = self.home / ".config/agentfactory/config.yaml"
        self.config.parent.mkdir(parents=True)
        self.work.mkdir()
        self.socket = "test"
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{Path(AF).parent}:/usr/bin:/bin:/usr/sbin:/sbin",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/sh",
            "TMUX_TMPDIR": str(self.root),
            "AF_TMUX": TMUX,
            "AF_SOCKET": self.socket,
            "AF_DATA_DIR": str(self.data),
        }
        self.settings = {}
        self.configure(harnesses={NAME: HARNESS})

    def configure(self, **settings):
        """Adds to the config file. JSON is YAML."""
        for key, value in settings.items():
            self.settings[key] = self.settings.get(key, {}) | value if isinstance(value, dict) else value
        self.config.write_text(json.dumps(self.settings, indent=1, ensure_ascii=False))

    def af(self, *words, code=0, env=None, input=None, cwd=None):
        """Runs the installed `af`, and checks its exit code unless that is None."""
        done = subprocess.run(
            [AF, *map(str, words)],
            env={name: value for name, value in (self.env | (env or {})).items() if value is not None},
            cwd=cwd or self.work,
            input=input or "",
            capture_output=True,
            encoding="utf-8",
            timeout=100,
        )
        assert code is None or done.returncode == code, (words, done.returncode, done.stdout, done.stderr)
        return done

    def json(self, *words, **options):
        return json.loads(self.af(*words, "--json", **options).stdout)

    def open(self, cmd, *flags, **options):
        """Opens a plain command, and returns its id."""
        return self.af("open", "-q", "--cmd", cmd, *flags, **options).stdout.strip()

    def tmux(self, *words, socket=None):
        argv = [TMUX, "-u", "-f", "/dev/null", "-L", socket or self.socket, *map(str, words)]
        return subprocess.run(argv, env=self.env, cwd=self.work, capture_output=True, encoding="utf-8").stdout

    def terminal(self, command, size=(100, 30)):
        """Runs a shell command in a real terminal, as a person would."""
        return Terminal(self, command, size)

    def background_pids(self):
        """Of its background processes, 0 for one that is still starting."""
        locks = [*self.root.glob("af-*/*.pid"), *self.root.glob("*/af-*/*.pid")]
        return [pid for each in locks if (pid := running_pid(Address(str(each)[:-4]))) is not None]

    def kill_background(self, number=signal.SIGKILL):
        """Returns the ids of the processes that got the signal."""
        eventually(lambda: 0 not in self.background_pids())
        for pid in (pids := list(filter(None, self.background_pids()))):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        return pids

    def close(self):
        self.kill_background()
        for socket in [*self.root.glob("tmux-*/*"), *self.root.glob("*/tmux-*/*")]:
            for pid in self.tmux(
                "-S", socket, "list-panes", "-a", "-F", "#{?pane_dead,,#{pane_pid}}"
            ).split():
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(int(pid), signal.SIGKILL)
            self.tmux("-S", socket, "kill-server")
        # The log writers append their last event as the server goes.
        eventually(lambda: shutil.rmtree(self.root, ignore_errors=True) or not self.root.exists())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Terminal:
    """A pane of another tmux server. The command does not know that it is inside tmux."""

    def __init__(self, sandbox, command, size):
        self.sandbox = sandbox
        self.socket = f"user{os.urandom(3).hex()}"
        script = f'unset TMUX TMUX_PANE; {command}; echo "[ended $?]"; exec cat'
        self.tmux(
            "new-session",
            "-d",
            "-x",
            size[0],
            "-y",
            size[1],
            f"exec sh -c {shlex.quote(script)}",
            ";",
            "set",
            "status",
            "off",
        )
        self.resize(*size)

    def tmux(self, *words):
        return self.sandbox.tmux(*words, socket=self.socket)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def shows(self, text):
        """Waits until the text is on the screen."""
        try:
            return eventually(lambda: text in (screen := self.screen()) and screen)
        except AssertionError:
            raise AssertionError(f"{text!r} never appeared on:\n{self.screen()}") from None
