"""An approval is offered only for a request that af can show whole."""

import pytest

from agentfactory.core.input import answers
from agentfactory.core.model.errors import AfError
from agentfactory.core.status.screen import read_screen
from tests.support.timeline import CATALOG, Timeline, recording

LONG = "rm -rf ./checkpoints\n" + "".join(f"echo step {n}\n" for n in range(1, 71)) + "ls -la"
PLAN = "".join(f"{n}. do a step\n" for n in range(1, 61))
WIDE = f"rm -rf data && echo {'a' * 173} && ls"


def asks(agent, tool="Bash", **tool_input):
    return agent.hook("PermissionRequest", "permission", tool_name=tool, tool_input=tool_input)


def claude():
    return Timeline("claude-code").hook("UserPromptSubmit", "submitted")


def question(agent, screen):
    assert agent.shows(screen).refresh(1) == "permission"
    return agent.state.question


@pytest.mark.parametrize(
    ("screen", "command"),
    [("partial-command", LONG), ("partial-withheld", "rm -rf x; echo " + "b" * 6000), ("wide", WIDE)],
    ids=["scrolled", "withheld", "wrapped"],
)
def test_a_command_comes_whole_from_the_report(screen, command):
    asked = question(
        asks(claude(), command=command, dangerouslyDisableSandbox=True), f"permission-{screen}-1"
    )
    assert asked.text.startswith(f"{command}\ndangerouslyDisableSandbox: true\n")
    assert asked.summary.startswith("$ rm -rf") and answers.pick(asked, "yes") == 0


def test_a_plan_comes_whole():
    asked = question(asks(claude(), "ExitPlanMode", plan=PLAN), "permission-partial-plan-1")
    assert (
        asked.text.startswith(PLAN)
        and asked.options[answers.pick(asked, "yes")] == "Yes, manually approve edits"
    )


def test_an_edit_is_a_diff():
    agent = asks(
        claude(), "Edit", file_path="n.txt", old_string="11\n12", new_string="11\ntwelve", replace_all=False
    )
    text = question(agent, "permission-edit-2").text
    assert (
        text
        == "--- n.txt\n+++ n.txt\n 11\n-12\n+twelve\n\nEdit file\nDo you want to make this edit to n.txt?"
    )


def test_opencode_reports_what_it_cuts_short_with_no_mark():
    agent = Timeline("opencode").hook("permission.asked", "permission", metadata={"command": LONG})
    asked = question(agent, "permission-partial-command-1")
    assert asked.text.startswith(LONG) and not asked.partial


def test_of_several_open_requests_it_is_the_one_on_the_screen():
    agent = asks(asks(asks(claude(), command="ls -la"), command=LONG), command="pwd")
    assert question(agent, "permission-partial-command-1").text.startswith(LONG)


@pytest.mark.parametrize(
    ("commands", "screen"),
    [
        ([], "command"),
        (["ls -la"], "command"),
        ([LONG, LONG.replace("rm -rf", "ls")], "command"),
        (["rm -rf a", "rm -rf b"], "withheld"),
    ],
    ids=["no report", "another's report", "two that end alike", "two, and neither shown"],
)
def test_where_af_cannot_tell_it_says_so_and_yes_refuses(commands, screen):
    agent = claude()
    for command in commands:
        asks(agent, command=command)
    asked = question(agent, f"permission-partial-{screen}-1")
    assert asked.to_json()["partial"] and "only part" in asked.spelled()
    with pytest.raises(AfError, match="af attach"):
        answers.pick(asked, "yes")
    assert asked.options[answers.pick(asked, "no")] == "No"


def test_an_answered_request_does_not_stand_in_for_the_next():
    agent = asks(claude(), command="ls").hook("PostToolUse", "unblocked")
    assert question(agent, "permission-partial-withheld-1").partial


def test_a_line_that_the_report_lacks_is_shown_too():
    assert (
        "touch a.txt; sleep 8" in question(asks(claude(), command="Bash command"), "permission-bash-1").text
    )


def test_an_option_that_is_cut_off_has_a_mark():
    asked = read_screen(CATALOG.get("codex").detect, *recording("codex", "permission-long-45x18-1")).question
    assert asked.options[-1].endswith("`touch…")


@pytest.mark.parametrize(("rows", "partial"), [(2, False), (25, True), (37, True)])
def test_any_commands_menu_is_partial_when_its_start_may_be_out_of_view(rows, partial):
    screen = "".join(f"echo {n}\n" for n in range(rows)) + "Run it?\n❯ 1. Yes\n  2. No" + "\n" * (37 - rows)
    assert read_screen(CATALOG.get("custom").detect, screen).question.partial == partial


def test_a_line_prompt_that_wraps_is_whole():
    line = f"Run rm -rf {'x' * 60}? (y/n)"
    screen = f"earlier\n{line[:50]}\n{line[50:]}\n"
    assert read_screen(CATALOG.get("custom").detect, screen, width=50).question.text == line
