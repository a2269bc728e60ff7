"""Two of each agent in one folder come back from a crash, each with its own conversation."""

import subprocess

from tests.real_agents.lab import Lab
from tests.support.sandbox import eventually


class RecordingLab(Lab):
    """Its model keeps each request whole."""

    def __init__(self):
        super().__init__()
        self._model.kill()
        self._model.communicate()
        port = self.env["ANTHROPIC_BASE_URL"].rpartition(":")[2]
        argv = [*self._model.args, "--port", port, "--dump", self.root / "requests"]
        self._model = subprocess.Popen(argv, stdout=subprocess.PIPE, text=True)
        self._model.stdout.readline()

    def requests_with(self, text):
        return "".join(body for path in self.root.glob("requests/*") if text in (body := path.read_text()))


def main(words):
    harnesses = words or ["claude-code", "codex"]
    names = {f"{harness}-{letter}": harness for harness in harnesses for letter in "ab"}
    with RecordingLab() as lab:
        for name, harness in names.items():
            # Of each pair, one has its first prompt as an argument, which must not be given again.
            first = f"SAY secret-of-{name}"
            flag = {"opencode": ["--prompt"], "gemini": ["-i"], "copilot": ["-i"], "qwen": ["-i"]}.get(
                harness, []
            )
            lab.af("open", "--harness", harness, "--name", name, "--", *[*flag, first] * name.endswith("a"))
            if name.endswith("b"):
                lab.af("send", name, first)
            eventually(lambda name=name: lab.json("status", name)["reason"] == "turn-ended")
            if harness != "gemini":  # which is given its conversation's id, and reports none
                eventually(lambda name=name: lab.json("status", name)["metadata"].get("conversation"))
        for harness in harnesses:
            lab.af("open", "--harness", harness, "--name", f"{harness}-never-prompted")
            lab.af("wait", f"{harness}-never-prompted", "--timeout", "30s")

        lab.tmux("kill-server")
        eventually(lambda: lab.json("status") == [])
        print(lab.af("restore").stdout, end="")

        for name in names:
            lab.af("send", name, f"SAY hello-again-{name}")
            lab.af("wait", name, "--for", "awaiting-input", "--timeout", "30s")
            texts = lab.requests_with(f"hello-again-{name}")
            carried = [each for each in names if f"secret-of-{each}" in texts]
            given = sum(f"secret-of-{name}" in prompt for prompt in lab.prompts())
            print(
                f"{name}: its request carried the history of {carried}; its first prompt was given {given} time"
            )
            assert (carried, given) == ([name], 1)
        assert len(lab.json("status")) == len(names) + len(harnesses)
