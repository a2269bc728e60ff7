"""A question on which several options are ticked has one more option, which moves on."""

import shlex
import sys

import pytest

from agentfactory.core.input import answers
from agentfactory.core.status.screen import read_screen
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


@pytest.mark.parametrize("harness", ["claude-code", "gemini", "opencode"])
def test_each_agents_question_offers_a_way_on(harness):
    found = read_screen(CATALOG.get(harness).detect, *recording(harness, "question-multi-select-1"))
    assert (found.question.options[0], found.question.options[-1]) == ("[ ] One", "Next")


@pytest.fixture
def sandbox(sandbox):
    sandbox.configure(harnesses={"claude-code": {"command": shlex.join([sys.executable, "-c", _PROGRAM])}})
    return sandbox


async def test_it_is_answered_to_its_end(here):
    agent = await here.open(harness="claude-code")
    await here.becomes(agent, "awaiting-input", "question")
    picked = [await answers.answer(here.engine, agent.id, number) for number in (1, 3, 4)]
    assert picked == ["[ ] Part 1", "[ ] Part 3", "Next"]
    await here.shows(agent, "Enter on row 3 with [1, 3]")
