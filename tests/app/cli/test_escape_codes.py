"""Escape codes in what agents and users wrote never reach the terminal as codes."""

import pytest

from agentfactory.app.demo.harness import NAME
from tests.app.workspace.real_terminal import launch, tap
from tests.support.repository import Repository
from tests.support.sandbox import eventually

CODES = ["\x1b]52;c;UE9JU09O\x07", "\x1b[99;77H", "\x9b77m", "\x1bP77\x1b\\"]
POISON = f"po{''.join(CODES)}ison[blink]"


@pytest.fixture
def poisoned(sandbox):
    """It is in a folder, a model, a command, a variable, a title, a prompt, a question, a result, a file and a log."""
    repo = Repository.create(sandbox.work / POISON)
    sandbox.af("project", "create", "p", "-C", repo.path)
    place = ["-C", repo.path, "-e", f"V={POISON}", "--model", POISON, "--project", "p"]
    sandbox.af("define", "loud", "--cmd", f"printf '\\033]2;%s\\007%s\\n' '{POISON}' '{POISON}'; cat", *place)
    sandbox.af("open", "loud")
    sandbox.af("open", "--harness", NAME, "--name", "agent", *place)
    repo.write({POISON: POISON})
    sandbox.af("ask", "agent", f"SAY {POISON}")
    sandbox.af("signal", "loud", "done", "--result", POISON)
    sandbox.af("send", "agent", f"ASK {POISON}")
    sandbox.af("wait", "agent")
    return sandbox


def assert_clean(written):
    text = written.read_bytes().decode(errors="replace")
    assert "ison" in text
    assert [code for code in CODES if code[:5] in text] == []


def test_a_name_cannot_hold_them(sandbox):
    for words in (
        ["open", "--cmd", "cat", "--name"],
        ["define", "--cmd", "cat"],
        ["project", "create"],
        ["host", "add"],
    ):
        assert "\x1b" not in sandbox.af(*words, POISON, code=2).stderr


def test_no_command_prints_them(poisoned):
    each_session = ["status", "peek", "logs", "explain", "result", "turns", "diff", "diff --stat"]
    lines = [
        "status",
        "inbox",
        "turns",
        "defs",
        "project list",
        "doctor",
        'peek "$BAD"',
        'open --cmd cat -C "/no/$BAD"',
    ]
    lines += [f"{command} {session}" for command in each_session for session in ("loud", "agent")]
    script = "; ".join(f"af {line}; af {line} --json" for line in lines)
    poisoned.env["BAD"] = POISON
    terminal = poisoned.terminal(f"read go; {script}; af __complete peek ''")
    written = tap(terminal)
    terminal.press("Enter")
    eventually(lambda: b"[ended 0]" in written.read_bytes(), 100)
    assert_clean(written)


def test_no_view_draws_them(poisoned):
    terminal = launch(poisoned, (200, 60), command="sh -c 'echo waiting; read go; af'", ready="waiting")
    written = tap(terminal)
    terminal.press("Enter")
    views = [
        ("Enter", "Recent log"),
        ("l", "af  log"),
        ("D", "1 file"),
        ("t", "waiting"),
        ("o", "Open an agent"),
    ]
    for move in "kj":
        for key, sign in views:
            terminal.shows("af  agents")
            terminal.press(move, key)
            terminal.shows(sign)
            terminal.press("q")
    terminal.press("g", ":", "turns", "Enter")
    terminal.shows("OUTCOME")
    terminal.press("q", "q")
    eventually(lambda: b"[ended 0]" in written.read_bytes())
    assert_clean(written)
