"""Screens and events from the real agents, through the status function."""

import json
import re

import pytest

from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.status.events import interpret
from agentfactory.core.status.explanation import explain_screen
from agentfactory.core.status.screen import read_screen
from agentfactory.core.status.styles import plain
from tests.support.timeline import CATALOG, EVENTS, Timeline, recording, recordings

# A screen alone cannot tell a finished turn from a resumed conversation.
EXPECTED = {
    "ready": {"idle"},
    "done": {"idle"},
    "working": {"working"},
    "permission": {"permission"},
    "question": {"question"},
    "menu": {"question"},
    "dialog": {"trust", "login"},
    "denied": {"turn-ended", "idle"},
    "interrupted": {"turn-ended"},
    "error": {"error"},
    "limit": {"limit"},
    "panel": {"question", "permission", "login"},  # it takes keys, and af cannot list its options
    "blocked": {"question", "permission"},  # a dialog that is scrolled out of view
    "exited": {"idle", "unreadable"},
}
ASKING = ("permission", "question", "menu", "dialog")
NO_FILE = {"transcript_path": None}  # so that a Stop hook has no conversation file to wait for


@pytest.mark.parametrize(("harness", "name"), recordings())
def test_a_recorded_screen(harness, name):
    screen, title = recording(harness, name)
    kind, found = name.split("-")[0], explain_screen(CATALOG.get(harness), screen, title)
    assert (found.reason or found.status) in EXPECTED[kind]
    if kind in ("panel", "blocked"):
        matched = read_screen(CATALOG.get(harness).detect, screen, title)
        assert matched.dialog or matched.composer_hidden, "a send would go into it"
        assert not found.question or found.question.once is None
        return
    assert bool(found.question and len(found.question.options) > 1) == (kind in ASKING)

    matched = read_screen(CATALOG.get(harness).detect, screen, title)
    assert bool(matched.draft) == bool(re.search("draft|restored", name))
    if kind == "permission" and not re.search(r"edit-\d+x", name):  # those are cut at some sizes only
        assert found.question.partial == ("partial" in name)
        assert not re.search("always|ask again|auto|all ", found.question.options[found.question.once], re.I)
    assert bool(matched.background) == ("background" in name)
    assert matched.shortcuts or matched.selected is not None or kind not in ASKING, "it could not be answered"

    if delivery := (CATALOG.get(harness).delivery if kind != "exited" else None):
        footer = [line for line in plain(screen).split("\n") if line][-delivery.guard_lines :]
        guarded = bool(delivery.guard) and any(re.search(delivery.guard, line) for line in footer)
        assert guarded == (kind in ASKING) or not delivery.guard


@pytest.mark.parametrize(("harness", "name"), [each for each in recordings() if each[1].startswith(ASKING)])
def test_a_dialog_quoted_in_a_reply_is_no_dialog(harness, name):
    quoted = "\n".join(f"     {line}" for line in plain(recording(harness, name)[0]).split("\n"))
    screen, title = recording(harness, "done-1")
    found = explain_screen(CATALOG.get(harness), f"{quoted}\n{screen}", title)
    assert (found.status, found.question) == ("idle", None)


def test_the_general_rules_raise_no_false_alarm_and_know_most_dialogs():
    general = CATALOG.get("custom")
    found = {each for each in recordings() if explain_screen(general, *recording(*each)).question}
    dialogs = {each for each in recordings() if each[1].startswith(ASKING)}
    assert found <= dialogs | {each for each in recordings() if each[1].startswith("panel")}
    # They look at a screen's end, and so miss a dialog that has a status line below it, as Qwen's all do.
    permissions = {each for each in dialogs if each[1].startswith("permission") and each[0] != "qwen"}
    assert {each for each in permissions if not re.search("200x50|status-line", each[1])} <= found


def test_a_users_own_regexes_count_under_a_built_in():
    screen, title = recording("claude-code", "done-text-question-1")
    for detect, status in ({}, "awaiting-input"), ({"working": ["Cogitated"]}, "idle"):
        catalog = Catalog({"claude-code": {"detect": {"awaiting_input": ["do you prefer"], **detect}}})
        assert explain_screen(catalog.get("claude-code"), screen, title).status == status


@pytest.mark.parametrize(
    ("harness", "name", "asked", "options"),
    [
        ("claude-code", "permission-bash-1", "touch a.txt; sleep 8", 4),
        ("claude-code", "permission-edit-1", "new.txt\n 1 hi", 3),
        ("claude-code", "dialog-trust-60x20-1", "/srv/demo", 2),
        ("codex", "permission-bash-1", "$ touch a.txt; sleep 6", 3),
        ("codex", "permission-mcp-1", "af_ping", 4),
        ("opencode", "permission-bash-1", "$ touch a.txt; sleep 5", 3),
        ("gemini", "permission-bash-1", "touch g.txt; sleep 5", 3),
        ("copilot", "permission-bash-1", "cp old.txt c.txt; sleep 3", 3),
        ("qwen", "permission-bash-1", "cp old.txt c.txt; sleep 3", 4),
        ("grok", "permission-compound-1", "env > env.grok; touch x", 4),
        ("grok", "dialog-trust-1", "Do you trust", 2),
        ("pi", "dialog-trust-1", "Trust project folder?", 5),
        *(
            (each, "question-1", "Which database", 3)
            for each in ("claude-code", "codex", "opencode", "gemini", "copilot", "qwen")
        ),
    ],
)
def test_a_question_shows_what_is_asked_and_nothing_older(harness, name, asked, options):
    question = explain_screen(CATALOG.get(harness), *recording(harness, name)).question
    assert asked in question.text and len(question.options) == options
    assert not re.search("RUN|ASKTOOL|Echo|word0", question.text)


@pytest.mark.parametrize(
    ("harness", "error", "notice", "resets"),
    [
        (
            "claude-code",
            "API Error: 400 mock error 400",
            "You've hit your limit · resets 3pm (UTC)",
            "3pm (UTC)",
        ),
        ("claude-code", "API Error: 400 mock error 400", "5-hour limit reached ∙ resets 7:30am", "7:30am"),
        ("codex", '{"type": "error".*', "You've hit your usage limit. Try again at 3:51 PM.", "3:51 PM"),
        (
            "codex",
            '{"type": "error".*',
            "You've hit your usage limit. Try again\nin 2 days 3 hours.",
            "in 2 days 3 hours",
        ),
        ("pi", "400 mock error 400", "You have hit your usage limit. Try again in ~42 min.", "in ~42 min"),
    ],
)
def test_a_usage_limit_and_when_it_ends(harness, error, notice, resets):
    screen, title = recording(harness, "error-400-1")
    matched = read_screen(CATALOG.get(harness).detect, re.sub(error, notice, screen), title)
    assert (matched.state, matched.resets) == ("limit", resets)


@pytest.mark.parametrize("event", EVENTS, ids=lambda event: f"{event['harness']}-{event['event']}")
def test_a_recorded_event(event):
    report = interpret(CATALOG.get(event["harness"]), event["event"], json.dumps(event["payload"]))
    assert (report and report.means) == event["means"]


def submitted():
    agent = Timeline("claude-code").hook("SessionStart", "ready").shows("ready-1")
    assert agent.refresh() == "idle"
    return agent.hook("UserPromptSubmit", "submitted", **NO_FILE)


def test_a_screen_that_trails_the_hook_does_not_end_the_turn():
    agent = submitted()
    assert agent.refresh(2) == "working"
    assert agent.shows("working-silent-1").refresh(60) == "working"
    assert agent.hook("Stop", "ended", **NO_FILE).refresh() == "turn-ended"
    assert agent.shows("done-1").refresh(9) == "turn-ended"
    assert (agent.state.activity.reply, agent.state.outcomes.seen) == ("Echo (11 chars): hello there", False)


@pytest.mark.parametrize(("screen", "then"), [("working-tool-1", "working"), ("denied-1", "turn-ended")])
def test_an_answer_that_no_hook_reports(screen, then):
    agent = submitted().hook("PermissionRequest", "permission").shows("permission-bash-1")
    assert agent.refresh(600) == "permission"
    assert agent.shows(screen).refresh(0.3) == then


def test_what_happened_while_nobody_looked_keeps_its_time():
    agent = submitted().hook("PermissionRequest", "permission")
    asked_at = agent.now
    agent.now += 600
    assert agent.shows("permission-bash-1").refresh() == "permission"
    assert agent.state.verdict.at == asked_at


def test_a_queued_prompt_keeps_the_turn_going():
    agent = (
        submitted()
        .event("sending", "queue next")
        .hook("UserPromptSubmit", "submitted", **NO_FILE)
        .hook("Stop", "ended", **NO_FILE)
    )
    assert agent.shows("working-silent-1").refresh() == "working"
    assert agent.refresh(20) == "working"
    assert not agent.state.outcomes.reached
    assert agent.hook("Stop", "ended", **NO_FILE).refresh() == "turn-ended"


def test_a_queued_prompt_that_joins_the_turn_still_ends_it():
    agent = submitted().event("sending", "queue next").hook("UserPromptSubmit", "submitted", **NO_FILE)
    agent.hook("Stop", "ended", **NO_FILE).shows("done-1")
    assert (agent.refresh(), agent.refresh(2), agent.state.outcomes.seen) == ("working", "turn-ended", False)


def test_with_hooks_switched_off_the_screen_does_it_all():
    agent = Timeline("claude-code").shows("ready-1")
    assert (agent.refresh(), agent.refresh(6)) == ("starting", "idle")
    assert agent.shows("working-silent-1").refresh() == "working"
    assert agent.shows("done-1").refresh(0.3) == "turn-ended"


def osc(state):
    return f"\x1b]7501;state={state}:app=codex\x1b\\"


def test_a_composer_is_not_readiness_and_a_title_thread_is_not_a_turn():
    agent = Timeline("codex").shows("ready-1")
    assert agent.refresh(1) == "starting"
    assert agent.prints(osc("idle")).refresh() == "idle"
    assert agent.prints(osc("working")).shows("working-silent-1").hook("notify", None).refresh(5) == "working"
    assert agent.state.activity.conversation == ""
    assert agent.prints(osc("done")).shows("done-1").refresh() == "turn-ended"
    agent.prints(osc("working")).hook("notify", None, **{"input-messages": ["hi"]})
    assert agent.refresh() == "working", "the last turn's notice must not end the next"
    assert agent.state.activity.conversation


def test_a_retry_is_not_an_error_but_giving_up_is():
    agent = Timeline("pi").hook("session_start", "ready").hook("input", "submitted")
    agent.hook("agent_end", "ended", stopReason="error")
    assert agent.shows("working-retry-429-1").refresh(4) == "working"
    assert agent.shows("error-400-1").refresh(0.3) == "error"


def test_an_error_that_only_the_screen_showed_lasts_until_the_next_turn():
    agent = Timeline("gemini").prints("\x1b]0;✦\x07\x1b]0;◇\x07").shows("error-400-1")
    assert agent.refresh() == "error"
    assert agent.event("sending", "submit again").refresh() == "error"
    assert agent.shows("ready-1").refresh() == "error"
    assert agent.prints("\x1b]0;✦\x07").refresh() == "working"


def test_a_collected_result_is_no_news():
    agent = submitted().event("signal", "done 42").event("seen", "collected").hook("Stop", "ended", **NO_FILE)
    assert (agent.refresh(), agent.state.outcomes.seen) == ("done", True)


def test_gemini_is_ready_at_once_under_its_banner_and_otherwise_after_its_warmup():
    assert Timeline("gemini").shows("ready-1").refresh() == "idle"
    screen, title = recording("gemini", "ready-1")
    for early in (screen.replace("Gemini CLI", ""), screen.replace("Tips for", "Gemini CLI is restarting")):
        agent = Timeline("gemini").draws(early, title)
        assert (agent.refresh(), agent.refresh(2)) == ("starting", "idle")


@pytest.mark.parametrize(
    ("harness", "label"),
    [("grok", "Yes, proceed"), ("copilot", "Yes"), ("qwen", "Trust folder (u)"), ("pi", "Trust")],
)
def test_yes_trusts_this_folder_alone(harness, label):
    question = explain_screen(CATALOG.get(harness), *recording(harness, "dialog-trust-1")).question
    assert question.options[question.once] == label


def test_copilots_refusal_is_escape_because_its_digit_only_enters_a_text_field():
    for name in ("permission-bash-1", "permission-bash-60x20-1"):
        matched = read_screen(CATALOG.get("copilot").detect, *recording("copilot", name))
        assert matched.shortcuts[:3] == ("1", "2", "Escape")


@pytest.mark.parametrize("harness", ["grok", "qwen"])
def test_a_suggested_prompt_is_no_draft_but_the_same_words_typed_are(harness):
    detect, (screen, title) = CATALOG.get(harness).detect, recording(harness, "done-60x20-1")
    assert "Demo task" in plain(screen) and not read_screen(detect, screen, title).draft
    assert read_screen(detect, plain(screen), title).draft


def test_copilots_request_is_whole_where_its_dialog_is_cut_and_is_no_dialog_by_itself():
    command = "cp old.txt c.txt; echo " + " ".join(map(str, range(1000, 2201)))
    agent = Timeline("copilot").hook("userPromptSubmitted", "submitted").shows("working-silent-1")
    assert agent.hook("permissionRequest", "note", toolInput={"command": command}).refresh(1) == "working"
    agent.hook("notification", "permission").shows("permission-partial-command-1")
    assert agent.refresh(1) == "permission"
    assert command in agent.state.question.text and not agent.state.question.partial


def test_a_subagent_of_copilots_starts_no_turn_and_names_no_conversation():
    agent = Timeline("copilot").shows("ready-1")
    assert agent.hook("userPromptSubmitted", "submitted", agentId="helper").refresh(1) == "idle"
    assert agent.state.activity.conversation == ""


def test_qwens_request_is_whole_where_its_dialog_shows_none_of_it():
    agent = Timeline("qwen").hook("UserPromptSubmit", "submitted")
    agent.hook("PermissionRequest", "permission", tool_input={"command": "cp a b"})
    assert agent.shows("permission-partial-command-1").refresh(1) == "permission"
    assert agent.state.question.text.startswith("cp a b") and not agent.state.question.partial


def test_pi_works_on_without_a_spinner_until_it_has_settled():
    agent = Timeline("pi").hook("session_start", "ready").hook("input", "submitted")
    assert agent.shows("done-3").refresh(3) == "working"
    assert agent.hook("agent_settled", "ended").refresh() == "turn-ended"
