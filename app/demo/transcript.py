"""The conversation file that a demo agent keeps, and how af reads it."""

import json
import shlex
import time
from pathlib import Path
from typing import Any

from agentfactory.app.demo.scenes import Choose, Edit, Permit, Say, Scene, Step, Use

_FOLDER = "conversations"
_KINDS = ("prompt", "reply", "tool", "ended", "interrupted", "error")
_EARLIER_TURN = 25 * 60  # seconds from one to the next


def conversation_rules(demo_folder: str) -> dict[str, Any]:
    """The harness's `conversation`."""
    return {
        "find": f'echo {shlex.quote(f"{demo_folder}/{_FOLDER}")}/"$conversation.jsonl"',
        "calls": {"each": "call"},
        "lines": [{"kind": kind, "when": {"kind": f"^{kind}$"}, "text": ["text"]} for kind in _KINDS],
    }


class Transcript:
    def __init__(self, demo_folder: str, conversation: str) -> None:
        self._path = Path(demo_folder, _FOLDER, f"{conversation}.jsonl")
        self._path.parent.mkdir(exist_ok=True)
        self._backdated = 0.0

    def write(self, kind: str, text: str = "", **more: object) -> None:
        line = {"kind": kind, "text": text, "timestamp": time.time() - self._backdated, **more}
        with self._path.open("a") as file:
            file.write(json.dumps(line) + "\n")

    def _call(self, name: str, **arguments: str) -> None:
        self.write("tool", call={"name": name, "input": arguments})

    def write_step(self, step: Step) -> None:
        match step:
            case Say(text):
                self.write("tool", text)  # what it says between tool calls is not the turn's reply
            case Use("Run", command) | Permit(command):
                self._call("Run", command=command)
            case Use(tool, subject):
                self._call(tool, description=subject)
            case Edit(path, old, new):
                self._call("Edit", path=path, old_string=old, new_string=new)
            case Choose(question):
                self._call("Asked:", description=question)

    def write_past(self, scene: Scene) -> None:
        """The turns that came before the demo began."""
        for number, past in enumerate(scene.earlier):
            self._backdated = (len(scene.earlier) - number) * _EARLIER_TURN + len(scene.name) * 60
            self.write("prompt", past.prompt)
            for step in past.steps:
                self.write_step(step)
            self.write("reply", past.reply)
            self.write("ended")
        self._backdated = 0
