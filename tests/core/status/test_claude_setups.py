"""What Claude Code shows only on some set-ups."""

import pytest

from agentfactory.core.status.screen import read_screen
from tests.support.timeline import CATALOG, Timeline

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


def working():
    agent = Timeline("claude-code").hook("SessionStart", "ready").hook("UserPromptSubmit", "submitted")
    assert agent.shows("working-silent-1").refresh() == "working"
    return agent


def with_draft(above):
    return f"{above}\n{RULE}\n❯ ab\n{RULE}\n  ⏸ manual mode on"


@pytest.mark.parametrize(
    "above", ["● wip!… (2s · ↓ 16 tokens)", "✻ wip!…", "  row58        1 new message (ctrl+end) ↓"]
)
def test_a_draft_hides_no_work_whatever_the_spinner_looks_like(above):
    assert working().draws(with_draft(above), "").refresh(600) == "working"


def test_with_a_draft_and_no_spinner_the_turn_goes_on_while_it_prints():
    agent = working()
    assert [agent.draws(with_draft("● word"), "").refresh(1) for _ in range(9)] == ["working"] * 9
    assert agent.refresh(1) == "turn-ended"


def test_a_prompt_that_an_interrupt_puts_back_ends_the_turn_at_once():
    assert working().event("keys", "interrupt").draws(with_draft(""), "").refresh(0.3) == "turn-ended"


def test_a_dialog_that_is_held_back_after_a_key_counts_once_it_shows():
    agent = working().hook("PermissionRequest", "permission").shows("ready-1")
    assert (agent.refresh(), agent.refresh(1)) == ("working", "working")
    assert agent.shows("permission-bash-1").refresh() == "permission"
