"""Near misses are understood, or the message says what was probably meant."""

import pytest


def test_an_agent_is_opened_by_its_programs_name(sandbox):
    assert sandbox.json("open", "claude")["harness"] == "claude-code"
    assert sandbox.json("open", "--harness", "claude")["harness"] == "claude-code"


@pytest.mark.parametrize(
    ("words", "code", "meant"),
    [
        (["stauts"], 2, "status"),
        (["cluade"], 2, "claude"),
        (["open", "reveiwer"], 3, "reviewer"),
        (["open", "--harness", "codx"], 1, "codex"),
    ],
)
def test_a_typo(sandbox, words, code, meant):
    sandbox.af("define", "reviewer", "--cmd", "cat")
    assert f"did you mean {meant}?" in sandbox.af(*words, code=code).stderr


def test_a_setting_in_capitals(sandbox):
    sandbox.configure(theme="Light")
    assert sandbox.af("status").stderr == ""


def test_a_resume_with_another_model(sandbox):
    sandbox.configure(harnesses={"echo": {"command": "echo model {{.Model}}"}})
    session = sandbox.af("open", "-q", "--harness", "echo", "--model", "small").stdout.strip()
    sandbox.af("wait", session, "--for", "exited")
    resumed = sandbox.json("resume", session, "--model", "large")
    assert (resumed["model"], resumed["command"]) == ("large", "echo model large")
