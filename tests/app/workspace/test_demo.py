"""The demo has something to show in each view."""

from tests.app.workspace.real_terminal import launch


def test_its_conversations_can_be_read_searched_and_caught_up_on(sandbox):
    terminal = launch(sandbox, (120, 50), command=f"TMPDIR={sandbox.root} af demo")
    terminal.shows("1 failed")
    terminal.press("h")
    assert "Rounded once" in terminal.shows("▾ Edit billing/tax.py +2 -1")
    terminal.press("w")
    terminal.shows("Search is empty at 03:00 because the nightly rebuild drops the index first.")
    terminal.press("S", *"20417")
    terminal.shows("3 messages")
    terminal.press("C-c", "t")
    terminal.shows("OutOfMemoryError")
    terminal.tmux("kill-server")
