"""The stand-in agent, playing the demo's scenes. It runs none of the commands that it shows."""

import argparse
import os
import re
import textwrap
from collections.abc import Generator
from pathlib import Path

from agentfactory.app.demo import standin
from agentfactory.app.demo.scenes import SCENES, Choose, Edit, Permit, Say, Scene, Step, Use
from agentfactory.app.demo.standin import BOLD, DIM, GREEN, RED, RESET, Dialog, Turn
from agentfactory.app.demo.transcript import Transcript

_PACE = 1.6
_CHORES = 500
_HINT = "I am scripted, so I only echo. Try RUN make test, ASK, SLOW 10 or ERR. You said: "


def _wrapped(line: str, width: int) -> list[str]:
    """A line of one colour, in as many rows as it needs."""
    if len(line) <= width or not (parts := re.fullmatch(r"( *)(\x1b\[\d+m)?([^\x1b]+)(?:\x1b\[0m)?", line)):
        return [line]
    rows = textwrap.wrap(parts[3], width, initial_indent=parts[1], subsequent_indent=f"{parts[1]}  ")
    return [f"{parts[2] or ''}{row}{RESET}" for row in rows]


class Actor(standin.StandIn):
    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__(options)
        self.transcript = Transcript(os.environ["AF_DEMO_FOLDER"], self.conversation)
        if scene := next((each for each in SCENES if [each.prompt] == self.queue), None):
            self.transcript.write_past(scene)

    def say(self, mark: str, text: str) -> None:
        """On its own screen, Markdown loses its marks."""
        super().say(mark, re.sub(r"(?m)^```.*\n?|^#+ |\*\*|`", "", text))

    def finish(self, mark: str, reply: str, hook: str = "") -> None:
        self.transcript.write({"stop": "reply", "error": "error"}.get(hook, "interrupted"), reply)
        if hook == "stop":
            self.transcript.write("ended")
        super().finish(mark, reply, hook)

    def draw(self) -> None:
        whole, width = self.lines[-200:], os.get_terminal_size().columns
        self.lines = [row for line in whole for row in _wrapped(line, width)]
        super().draw()
        self.lines = whole

    def play(self, prompt: str) -> Turn:
        self.transcript.write("prompt", prompt)
        if scene := next((each for each in SCENES if each.prompt == prompt), None):
            return (yield from self._play_scene(scene))
        if re.match(r"\s*[A-Z]{2,}\b", prompt):
            return (yield from super().play(prompt))
        yield _PACE
        return _HINT + prompt

    def _play_scene(self, scene: Scene) -> Turn:
        for number, step in enumerate(scene.steps):
            if not (yield from self._take(step)):
                return "Understood. I have stopped there."
            yield _PACE if number >= scene.head_start else 0
        for number in range(1, _CHORES if scene.chores else 0):
            yield _PACE + len(scene.name) / 10
            chore = scene.chores[number % len(scene.chores)]
            yield from self._take(chore._replace(subject=chore.subject.format(n=number)))
        return scene.reply

    def _show(self, tool: str, subject: str, outcome: str, *more: str) -> None:
        self.lines += [
            f"{GREEN}●{RESET} {BOLD}{tool}{RESET} {subject}",
            f"  {DIM}└ {outcome}{RESET}",
            *more,
            "",
        ]

    def _take(self, step: Step) -> Generator[Dialog, int, bool]:
        self.transcript.write_step(step)
        match step:
            case Say(text):
                self.lines += [f"● {text}", ""]
            case Use(tool, subject, outcome):
                self._show(tool, subject, outcome)
            case Edit(path, old, new):
                # A demo agent that the user opened elsewhere leaves that folder alone.
                if os.getcwd().startswith(os.environ["AF_DEMO_FOLDER"] + "/") and Path(path).exists():
                    Path(path).write_text(Path(path).read_text().replace(old, new))
                gone = [f"    {RED}- {line}{RESET}" for line in old.splitlines()]
                come = [f"    {GREEN}+ {line}{RESET}" for line in new.splitlines()]
                self._show("Edit", path, f"{len(come)} added, {len(gone)} removed", *gone, *come)
            case Permit(command, outcome):
                if (
                    yield f"Run this command?\n  $ {command}", ["Yes", "Yes, and always allow it", "No"]
                ) == 2:
                    return False
                self._show("Run", command, outcome)
            case Choose(question, options):
                self._show("Asked", question, options[(yield question, list(options))])
        return True


if __name__ == "__main__":
    standin.main(Actor)
