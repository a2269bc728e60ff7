"""What the stress runs share: stand-ins that keep a record, and the checks that end each run. Linux only."""

import json
import os
from collections import Counter
from pathlib import Path

from agentfactory.app.demo.harness import NAME
from tests.support.sandbox import eventually


def processes(sandbox):
    """The command line of every process that belongs to the sandbox, by pid."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if f"TMUX_TMPDIR={sandbox.root}\0".encode() in (folder / "environ").read_bytes():
                found[int(folder.name)] = (folder / "cmdline").read_text().replace("\0", " ")
        except OSError:
            continue
    return found


class Witnesses:
    """Stand-in agents that must live through the run, and receive no prompt twice."""

    def __init__(self, sandbox, count, remote=None):
        self.sandbox = sandbox
        self.data, self.socket = (remote or sandbox).data, (remote or sandbox).socket
        self.host = ["--host", remote.name] if remote else []
        self.names = [f"agent{number}" for number in range(count)]
        for name in self.names:
            (sandbox.root / name).touch()
            sandbox.af(
                "open", "--harness", NAME, "--name", name, *self.host, "--", "--record", sandbox.root / name
            )
        sandbox.af("wait", *self.names, "--for", "idle")
        self.pids = self._pids()
        self.server = int(self.tmux("display", "-p", "#{pid}"))

    def tmux(self, *words):
        return self.sandbox.tmux(*words, socket=self.socket)

    def _pids(self):
        return {
            each["name"]: each["pid"] for each in self.sandbox.json("status") if each["name"] in self.names
        }

    def received(self, name):
        return [
            json.loads(line)["prompt"] for line in (self.sandbox.root / name).read_text().split("\n")[:-1]
        ]

    def verify(self, offered=None, promised=()):
        """`offered` maps each prompt to its agent; `promised` are those whose command succeeded."""
        sandbox = self.sandbox
        assert int(self.tmux("display", "-p", "#{pid}")) == self.server, "the tmux server changed"
        assert self._pids() == self.pids, "an agent was lost"
        eventually(
            lambda: set(promised) <= {prompt for name in self.names for prompt in self.received(name)}, 120
        )
        eventually(lambda: not list(sandbox.data.glob("errands/*/*@*")) or not sandbox.af("status"), 120)
        arrived = Counter((prompt, name) for name in self.names for prompt in self.received(name))
        assert all(times == 1 for times in arrived.values()), "a prompt was doubled"
        assert set(arrived) <= set((offered or {}).items()), "a prompt was garbled or crossed"

        listed = {each["id"] for each in sandbox.json("status")}
        assert listed == {name[3:] for name in self.tmux("ls", "-F", "#S").split()}, "a pane is unlisted"
        sandbox.af("kill", "--all", *self.host)
        sandbox.af("prune", "--all")
        sandbox.af("background", "stop")
        try:
            eventually(lambda: set(processes(sandbox)) <= {self.server, os.getpid()})
        except AssertionError:
            raise AssertionError(f"stray processes: {processes(sandbox)}") from None
        assert self.tmux("list-buffers") == "", "a paste buffer was left"
        left = [path for name in ("sessions", "logs") for path in (self.data / name).iterdir()]
        assert not left, f"stray files: {left}"
        version = self.tmux("-V").strip()
        return f"{version}: same server, no agent lost, {len(arrived)} prompts each once, nothing stray"

    def still_answer(self, offered):
        """A prompt that was pasted and never submitted would make this fail."""
        for name in self.names:
            offered[prompt := f"last {name}"] = name
            assert self.sandbox.af("ask", name, prompt, "--timeout", "90s").stdout == f"Echo: {prompt}\n"
