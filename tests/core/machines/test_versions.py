"""`doctor` shows each agent's version beside the one tested."""

import os

import pytest

from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.machines import versions
from tests.support.rig import until
from tests.support.sandbox import is_running

TESTED = {name: Catalog({}).get(name).tested for name in ("claude-code", "codex")}


@pytest.fixture
def install(sandbox, monkeypatch):
    """Puts a program on this machine's PATH, or on a remote's."""
    sandbox.env["PATH"] = f"{sandbox.home}:{os.environ['PATH']}"
    monkeypatch.setenv("PATH", sandbox.env["PATH"])

    def write(remote, name, script):
        path = (remote.bin if remote else sandbox.home) / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    return write


def test_doctor_shows_them_here_and_on_hosts_and_another_version_is_no_failure(sandbox, remote, install):
    install(None, "claude", f"echo '{TESTED['claude-code']} (Claude Code)'")
    install(remote, "codex", r"echo 'node 24.1 is old' >&2; printf '\033[1mcodex-cli v0.1.2-beta.3\033[m\n'")
    said = sandbox.af("doctor").stdout
    assert f"claude {TESTED['claude-code']} (as tested)" in said
    assert f"agents: codex 0.1.2-beta.3 (tested with {TESTED['codex']})" in said
    checks = {each["name"]: each for each in sandbox.json("doctor")["checks"]}
    assert checks["agents"]["agents"][0]["version"] == TESTED["claude-code"]
    assert checks["host box"]["agents"][0] == {
        "harness": "codex",
        "program": "codex",
        "version": "0.1.2-beta.3",
        "tested": TESTED["codex"],
    }
    assert checks["tmux"].keys() == {"name", "ok", "detail"}


async def found(rig):
    return {each.program: each.version for each in await versions.agent_versions(rig.engine, rig.host)}


async def test_all_are_asked_at_once_with_no_terminal(rig, install):
    for name, other in ("claude", "codex"), ("codex", "claude"):
        wait = f"touch {rig.work}/{name}; until [ -e {rig.work}/{other} ]; do sleep 0.02; done"
        install(rig.remote, name, f"{wait}; cat; (true </dev/tty) || echo 1.2")
    install(rig.remote, "gemini", "echo 'needs node 22.0'; exit 1")
    assert (await found(rig)).items() >= {"claude": "1.2", "codex": "1.2", "gemini": None}.items()


async def test_one_that_hangs_is_ended_with_its_children(rig, install, monkeypatch):
    monkeypatch.setattr(versions, "PATIENCE", 1.5)
    install(rig.remote, "claude", f"trap '' TERM; sleep 100 & echo $! >{rig.work}/pid; wait")
    install(rig.remote, "codex", "echo 1.2")
    assert (await found(rig)).items() >= {"claude": None, "codex": "1.2"}.items()
    await until(lambda: not is_running(int((rig.work / "pid").read_text())))


def test_a_program_that_may_not_know_the_flag_is_not_run(sandbox, install):
    for name in ("mine", "wrapper", "known"):
        install(None, name, f"touch {sandbox.work}/{name}; echo 3.0")
    sandbox.configure(
        harnesses={
            "mine": {"command": "mine", "binary": "mine"},
            "codex": {"command": "wrapper codex"},
            "known": {"command": "known --fast", "binary": "known", "tested": "2.0"},
        }
    )
    assert "known 3.0 (tested with 2.0)" in sandbox.af("doctor").stdout
    assert os.listdir(sandbox.work) == ["known"]
