"""A known agent that af cannot read is reported within seconds, and never sits in a state on no evidence."""

import pytest

from agentfactory.core.config.settings import Settings
from agentfactory.core.conversations.entries import Entry
from agentfactory.core.status.on_conversation import apply_entries
from agentfactory.core.status.verdict import next_change
from agentfactory.core.turns.progress import reason_to_wait, running_state
from tests.support.timeline import Timeline

NEW_LOOK = "Welcome to the new look\n\n▌ type here"


@pytest.mark.parametrize("harness", ["claude-code", "codex", "gemini", "opencode", "pi", "grok"])
def test_a_start_that_no_rule_knows(harness):
    agent = Timeline(harness).draws(NEW_LOOK, "")
    assert agent.refresh(14) == "starting"
    assert agent.draws(NEW_LOOK + "!", "").refresh(1.1) == "unreadable"  # output alone is no evidence
    assert agent.state.screen.unread == "Welcome to the new look\n▌ type here!"
    assert not agent.state.outcomes.reached
    assert "unreadable" in reason_to_wait(agent.state, agent.harness, Settings(), agent.now)
    assert running_state(agent.state, Settings(), agent.now)[0] == "blocked"


def ready_claude():
    agent = Timeline("claude-code").hook("SessionStart", "ready").shows("ready-1")
    assert agent.refresh() == "idle"
    return agent


def test_a_screen_that_changes_later_and_changes_back():
    agent = ready_claude().draws(NEW_LOOK, "")
    assert agent.refresh() == "idle"
    assert agent.refresh(10) == "idle"
    assert next_change(agent.state, agent.harness, Settings(), agent.now) == pytest.approx(5, abs=0.1)
    assert agent.refresh(5.1) == "unreadable"
    assert agent.shows("ready-1").refresh() == "idle"
    assert agent.state.screen.unread == ""


def test_a_reported_turn_is_believed_while_the_agent_goes_on_printing():
    agent = ready_claude().hook("UserPromptSubmit", "submitted")
    for _ in range(4):
        assert agent.draws(NEW_LOOK, "").refresh(10) == "working"
    assert agent.refresh(6) == "unreadable"


def test_a_turn_whose_end_was_never_reported():
    agent = Timeline("codex").prints("\x1b]7501;state=working\x1b\\").shows("done-1")
    assert (agent.refresh(), agent.refresh(16)) == ("working", "unreadable")


def test_silent_work_that_the_screen_shows_is_work():
    agent = ready_claude().hook("UserPromptSubmit", "submitted").shows("working-silent-1")
    assert (agent.refresh(), agent.refresh(600)) == ("working", "working")


@pytest.mark.parametrize("hooks", [True, False])
def test_a_dialog_that_is_scrolled_out_of_view_still_counts(hooks):
    agent = ready_claude()
    if hooks:
        agent.hook("UserPromptSubmit", "submitted").hook("PermissionRequest", "permission")
    assert agent.shows("permission-bash-1").refresh() == "permission"
    asked = agent.state.question
    assert (
        agent.draws("  row58\n        Waiting for your answer (ctrl+end) ↓", "").refresh(600) == "permission"
    )
    assert (agent.state.question, agent.state.screen.match.before_typing) == (asked, ("C-End",))


def test_a_plain_command_is_never_unreadable():
    assert Timeline("custom").draws(NEW_LOOK, "").refresh(600) == "idle"


def test_a_brief_spinner_after_start_up_is_no_turn():
    agent = Timeline("codex").prints("\x1b]7501;state=idle\x1b\\").shows("ready-1")
    assert agent.refresh() == "idle"
    assert (agent.shows("working-silent-1").refresh(0.3), agent.refresh(1)) == ("idle", "working")


@pytest.mark.parametrize(("stopped", "then"), [(True, "turn-ended"), (False, "error")])
def test_a_stop_hook_that_objected_is_no_error(stopped, then):
    agent = Timeline("qwen").prints("\x1b]7501;state=working\x1b\\")
    assert agent.refresh() == "working"
    if stopped:
        agent.event("hook:Stop", '{"last_assistant_message": "Done"}')
    assert agent.prints("\x1b]7501;state=error\x1b\\").refresh() == then


def test_reports_that_trail_a_refusal_do_not_hide_it():
    agent = Timeline("codex").event("sending", "submit hi").prints("\x1b]7501;state=working\x1b\\")
    assert agent.refresh() == "working"
    apply_entries(agent.state, [Entry("refused", agent.now)])
    assert agent.prints("\x1b]7501;state=done\x1b\\").refresh() == "error"
    assert agent.event("sending", "submit hi").prints("\x1b]7501;state=working\x1b\\").refresh() == "working"
