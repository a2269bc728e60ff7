"""A question on which several options are ticked has one more option, which moves on."""

import shlex
import sys

import pytest

from agentfactory.core.input import answers
from agentfactory.core.status.screen import read_screen
from tests.app.workspace.real_terminal import launch
from tests.support.timeline import CATALOG, recording

# It draws such a question as Claude Code does.
_PROGRAM = """
import os, tty
tty.setraw(0)
ticked, at = set(), 0
while True:
    rows = [f"{n}. [{'x' if n in ticked else ' '}] Part {n}" for n in (1, 2, 3)] + ["   Submit"]
    rows = [f"  {'❯' if n == at else ' '} {row}" for n, row in enumerate(rows)]
    print("\\x1b[H\\x1b[2J" + "─" * 40, "  Ask · Parts", "  Which?", *rows, "  esc to cancel", sep="\\r\\n", flush=True)
    key = os.read(0, 9)
    if key == b"\\r":
        break
    ticked ^= {int(key)} if key.isdigit() else set()
    at += key == b"\\x1b[B"
print("\\x1b[H\\x1b[2JEnter on row", at, "with", sorted(ticked), flush=True)
os.read(0, 1)
"""


# It draws one as Copilot does, where Space ticks and Enter accepts. Between two frames its screen is blank.
_FORM = """
import os, time, tty
tty.setraw(0)
ticked, at = set(), 0
while True:
    print("\\x1b[H\\x1b[2J", end="", flush=True)
    time.sleep(0.15)
    rows = [f" {'❯' if n == at else ' '} {'✓' if n in ticked else '•'} Part {n + 1}" for n in range(3)]
    rule, keys = "─" * 40, " ↑/↓ select · space toggle · enter accept"
    print(rule, " Copilot needs information.", *rows, keys, rule, sep="\\r\\n", flush=True)
    key = os.read(0, 9)
    if key == b"\\r":
        break
    ticked ^= {at} if key == b" " else set()
    at += key.count(b"\\x1b[B") - key.count(b"\\x1b[A")
print("\\x1b[H\\x1b[2JAccepted", sorted(n + 1 for n in ticked), flush=True)
os.read(0, 1)
"""


def read(harness, name):
    return read_screen(CATALOG.get(harness).detect, *recording(harness, name))


@pytest.mark.parametrize("harness", ["claude-code", "gemini", "opencode", "grok", "qwen", "copilot"])
def test_each_agents_question_offers_a_way_on(harness):
    options = read(harness, "question-multi-select-1").question.options
    assert (answers.tick_box(options[0]), options[-1]) == ("One", "Next")


@pytest.mark.parametrize(("harness", "key", "again"), [("grok", "2", False), ("qwen", "1", True)])
def test_the_last_question_is_submitted_from_a_ticked_option(harness, key, again):
    """In both, the cursor is on the third, which is not ticked. Enter would add it."""
    found = read(harness, "question-multi-select-last-1")
    assert (found.selected, found.toggle, found.shortcuts) == (2, "Space", ())
    assert (found.question.options[-1], found.step.key, found.step.again) == ("Submit", key, again)


def test_the_pages_of_a_question_in_several_parts():
    part = read("codex", "question-several-1")
    assert (part.question.text, part.shortcuts) == (
        "Question 1/3 (3 unanswered)\nWhich database?",
        ("1", "2", "3"),
    )
    summary = read("qwen", "question-answers-1")
    assert (summary.question.options, summary.selected, summary.shortcuts) == (
        ("Submit answers", "Cancel"),
        0,
        (),
    )
    field = read("copilot", "panel-text-field-1").question
    assert field.text.endswith("Name") and field.options == ("Next",)


@pytest.fixture
def sandbox(sandbox):
    programs = {"claude-code": _PROGRAM, "copilot": _FORM}
    sandbox.configure(
        harnesses={
            name: {"command": shlex.join([sys.executable, "-c", text])} for name, text in programs.items()
        }
    )
    return sandbox


async def test_it_is_answered_to_its_end(here):
    agent = await here.open(harness="claude-code")
    await here.becomes(agent, "awaiting-input", "question")
    picked = [await answers.answer(here.engine, agent.id, number) for number in (1, 3, 4)]
    assert picked == ["[ ] Part 1", "[ ] Part 3", "Next"]
    await here.shows(agent, "Enter on row 3 with [1, 3]")


async def test_in_the_inbox_ticks_stay_with_their_question_though_another_agent_waits(here):
    form = await here.open(harness="copilot", name="form")
    await here.becomes(form, "awaiting-input", "question")
    other = await here.open(harness="claude-code", name="other")
    await here.becomes(other, "awaiting-input", "question")
    terminal = launch(here.sandbox, ready="2 blocked")
    terminal.press("t", *"32124")
    await here.shows(form, "Accepted [1, 3]")
    assert "[x]" not in terminal.shows("other has a question")
