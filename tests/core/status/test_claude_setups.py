"""What Claude Code shows only on some set-ups."""

import pytest

from agentfactory.core.status.screen import read_screen
from tests.support.timeline import CATALOG

DETECT = CATALOG.get("claude-code").detect
RULE = "─" * 80


@pytest.mark.parametrize(
    ("footer", "work"),
    [("⏸ manual mode on · ← for agents", ""), ("⏸ manual mode on · 1 shell · ↓ to manage", "1 shell")],
)
def test_a_status_line_of_the_users_is_no_background_work(footer, work):
    screen = f"● hi\n{RULE}\n❯\n{RULE}\n  main · 2 shells · 40%\n  {footer}"
    assert read_screen(DETECT, screen).background == work


def test_the_trust_dialog_of_a_worktree():
    screen = (
        f"{RULE}\n Trust this repository?\n\n /srv/app\n Opened from /srv/worktrees/app-k3x9qa\n\n"
        " ❯ No, exit\n   Yes, I trust this repository\n\n enter to confirm · esc to cancel"
    )
    found = read_screen(DETECT, screen)
    assert (found.state, found.question.once) == ("trust", 1)
