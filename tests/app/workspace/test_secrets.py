"""Passwords and `-e` values are neither stored nor shown, and pasted text is not cut short."""

import contextlib
import json
import sqlite3

import pytest

from tests.app.workspace.real_terminal import hides, launch, tap
from tests.support.sandbox import eventually


def holding(sandbox, secret):
    def has_it(path):
        with contextlib.suppress(OSError):
            return secret.encode() in path.read_bytes()

    return [path.name for path in sandbox.data.rglob("*") if has_it(path)]


def paste(terminal, text):
    terminal.tmux("set-buffer", text, ";", "paste-buffer", "-p")


def run(terminal, line):
    terminal.press(":")
    terminal.type(line)
    terminal.press("Enter")


@pytest.mark.parametrize("keys", [["s"], ["t", "r"]], ids=["prompt box", "inbox"])
def test_a_password_is_typed_unseen(sandbox, keys):
    sandbox.open("stty -echo; printf Password:; read x; echo ${#x} letters; cat")
    terminal = launch(sandbox, ready="1 blocked")
    written = tap(terminal)
    terminal.press(*keys)
    terminal.type("hunter2")
    terminal.press("Enter")
    terminal.shows("7 letters")
    assert b"hunter2" not in written.read_bytes() and holding(sandbox, "hunter2") == []


def test_only_text_that_was_shown_joins_the_bars_history(sandbox):
    sandbox.open("stty -echo; echo Key; read x; stty echo; echo ${#x} letters; cat", "--name", "p")
    terminal = launch(sandbox, ready="Key")
    run(terminal, "send p hunter2")
    terminal.shows("7 letters")
    terminal.shows("Done.")
    run(terminal, "send p it's no secret")
    eventually(lambda: holding(sandbox, "send p it's no secret"))
    assert holding(sandbox, "hunter2") == [] and "hunter2" not in terminal.screen()


def test_a_value_goes_with_its_session(sandbox):
    sandbox.open("cat")
    terminal = launch(sandbox)
    run(terminal, "open --cmd cat --name e -e API_KEY=s3cret")
    assert "s3cret" not in terminal.shows(": open")
    sandbox.af("kill", "e")
    terminal.shows("exited")
    sandbox.af("rm", "e")
    assert holding(sandbox, "s3cret") == []


def test_values_that_an_earlier_af_kept_are_removed(sandbox):
    sandbox.open("cat")
    with contextlib.closing(sqlite3.connect(sandbox.data / "af.db")) as database, database:
        lines = json.dumps(["open --cmd cat -e API_KEY=s3cret", "status"]).encode()
        database.execute("INSERT INTO documents VALUES ('history', 'command', ?)", (lines,))
    terminal = launch(sandbox)
    terminal.press(":", "Up", "Up")
    terminal.shows("open --cmd cat -e API_KEY")
    assert holding(sandbox, "s3cret") == []


def test_lines_pasted_into_the_form_or_the_bar_all_arrive(sandbox):
    sandbox.af("define", "helper", "--harness", "stand-in")
    terminal = launch(sandbox, ready="Open an agent")
    terminal.press("Tab")
    terminal.shows("New session")
    terminal.press("Up", "Up", "Up")
    paste(terminal, "one\ntwo\nthree")
    terminal.shows("one⏎two⏎three")
    terminal.press("Enter")
    hides(terminal, "New session")
    assert sandbox.af("result", "--wait", "helper").stdout == "Echo: one\ntwo\nthree\n"
    terminal.press(":")
    paste(terminal, "ask --detach helper four\nfive")
    terminal.press("Enter")
    eventually(lambda: [each["prompt"] for each in sandbox.json("turns")][1:] == ["four\nfive"])
