"""A newcomer's first minutes in the workspace, with Claude Code or Codex."""

import time

from tests.app.workspace.real_terminal import click, launch, send_bytes, tap
from tests.real_agents.lab import Lab
from tests.support.sandbox import eventually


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

    written = tap(terminal)
    terminal.press("s", "RUN touch refused", "Enter")
    terminal.shows("▲ permission")
    for size, pane in [((84, 20), "54x16"), ((120, 32), "87x28")]:
        terminal.resize(*size)
        eventually(lambda pane=pane: pane in lab.tmux("list-panes", "-a"))
        time.sleep(2)  # for the agent to redraw
    assert written.read_bytes().count(b"\x1b]9;") == 1
    terminal.press("t")
    yield terminal.shows("asks permission")
    terminal.press("r", "RUN touch allowed", "Enter")
    terminal.shows("· " + harness)
    yield terminal.shows("y yes")
    eventually(lambda: terminal.press("y") or (lab.work / "allowed").exists())
    assert not (lab.work / "refused").exists()

    terminal.press("a")
    terminal.shows("detaches")
    terminal.press("C-b", "d")
    terminal.shows("af  inbox")
    terminal.press("q", "q")
    terminal.shows("[ended 0]")
    yield launch(lab, (80, 24), ready="allowed").screen()


def main(words):
    with Lab() as lab:
        for screen in play(lab, words[0] if words else "claude-code"):
            print(screen)
