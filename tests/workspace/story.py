"""A newcomer's first minutes with a real agent, against the mock model and offline.

    python -m tests.workspace.story [claude-code|codex]

It needs the agents that `python -m tests.agents` installs.
"""

import sys

from tests.agents import real
from tests.support.sandbox import eventually
from tests.workspace.person import click, hides, launch, send_bytes


def play(lab, harness):
    lab.seed(".claude/settings.json", {"permissions": {"defaultMode": "default"}})
    terminal = launch(lab, ready="Open an agent")
    click(terminal, harness)
    if harness == "claude-code":  # it offers to stop asking permission
        terminal.shows("▲ question")
        terminal.press("t", "d", "q")
    yield terminal.shows("○ idle")

    terminal.press("i", "SAY one")
    send_bytes(terminal, b"\x1b[13;2u\x1b[200~pasted\rlines\x1b[201~")
    terminal.shows("lines")
    eventually(lambda: lab.prompts() or terminal.press("Enter"))
    assert lab.prompts() == ["SAY one\npasted\nlines"]
    terminal.press("C-]")
    yield terminal.shows("◇ ready")

    terminal.press("s", "RUN touch refused", "Enter", "t")
    yield terminal.shows("asks permission")
    terminal.press("r", "RUN touch allowed", "Enter")
    terminal.shows("· " + harness)
    yield terminal.shows("y yes")
    eventually(lambda: terminal.press("y") or (lab.work / "allowed").exists())
    assert not (lab.work / "refused").exists()

    terminal.press("a")
    hides(terminal, "af  inbox")
    terminal.press("C-b", "d")
    terminal.shows("af  inbox")
    terminal.press("q", "q")
    terminal.shows("[ended 0]")
    yield launch(lab, (80, 24), ready="allowed").screen()


if __name__ == "__main__":
    real.isolate()
    with real.Lab() as opened:
        for screen in play(opened, sys.argv[1] if sys.argv[1:] else "claude-code"):
            print(screen)
