"""The built-in harnesses add to what the user has set up. The agents here only print how they were started."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.sandbox import eventually

_SPY = """#!{python} -IS
import json, os, sys
with open("started.new", "w") as file:
    json.dump({{"args": sys.argv[1:], "env": dict(os.environ)}}, file)
os.rename("started.new", "started")
input()
"""


@pytest.fixture
def start(sandbox):
    (folder := sandbox.root / "bin").mkdir()
    for name in ("claude", "codex", "opencode", "gemini", "pi", "grok", "copilot", "qwen"):
        (folder / name).write_text(_SPY.format(python=sys.executable))
        (folder / name).chmod(0o755)

    def start(harness, *flags, **env):
        env["PATH"] = f"{folder}:{sandbox.env['PATH']}"
        sandbox.af("open", "--harness", harness, *flags, env=env)
        eventually((started := sandbox.work / "started").exists)
        found = json.loads(started.read_text())
        started.unlink()
        return found["args"], found["env"]

    return start


@pytest.mark.parametrize(
    ("harness", "flag"),
    [
        ("claude-code", "--dangerously-skip-permissions"),
        ("codex", "--dangerously-bypass-approvals-and-sandbox"),
        ("opencode", "--auto"),
        ("gemini", "--yolo"),
        ("grok", "--always-approve"),
        ("copilot", "--allow-all"),
        ("qwen", "--yolo"),
    ],
)
def test_checks_are_off_only_when_asked(start, harness, flag):
    args, _ = start(harness, "--model", "it's", "--", "a b", "$x")
    assert flag not in args and args[-4:] == ["--model", "it's", "a b", "$x"]
    assert flag in start(harness, "--autonomous")[0]


@pytest.mark.parametrize("where", ["config", "profile", "arguments"])
def test_the_users_codex_notify_is_still_called(sandbox, start, where):
    (home := sandbox.home / ".codex").mkdir()
    setting = 'notify = [\n  "sh", "-c", # a comment ]\n  "printf %s \\"$0 $1\\" > told", "it\'s",\n]\n'
    (home / "config.toml").write_text(setting if where == "config" else '[other]\nnotify = ["false"]\n')
    (home / "mine.config.toml").write_text(setting)
    extra = {"config": [], "profile": ["-p", "mine"], "arguments": ["-c", setting.replace(" = ", "=")]}
    args, env = start("codex", "--", "--no-daemon", *extra[where])
    assert args.count("--no-daemon") == 1

    notify = tomllib.loads([word for word in args if word.startswith("notify=")][-1])["notify"]
    payload = json.dumps({"type": "agent-turn-complete", "thread-id": "thread"})
    subprocess.run([*notify, payload], env=env, cwd=sandbox.work, check=True)
    assert (sandbox.work / "told").read_text() == f"it's {payload}"
    assert sandbox.json("status", "codex")["metadata"]["conversation"] == "thread"


def test_the_users_opencode_config_is_left_in_place(start):
    assert start("opencode", OPENCODE_CONFIG_CONTENT="{}")[1]["OPENCODE_CONFIG_CONTENT"] == "{}"
    env = start("opencode", OPENCODE_CONFIG="mine.json")[1]
    assert env["OPENCODE_CONFIG"] == "mine.json"
    assert json.loads(env["OPENCODE_CONFIG_CONTENT"])["plugin"][0].endswith("/files/plugin.js")


def test_gemini_gets_an_id_only_for_a_new_conversation(start):
    assert start("gemini")[0][0] == "--session-id"
    assert start("gemini", "--", "--resume", "3")[0] == ["--resume", "3"]


@pytest.mark.parametrize("choice", [["--continue"], ["-r", "a title"], ["--session-id=mine"]])
def test_grok_gets_an_id_only_for_a_new_conversation(start, choice):
    assert start("grok")[0][0] == "--session-id"
    assert start("grok", "--", *choice)[0] == choice


def test_the_users_qwen_defaults_are_left_in_place(sandbox, start):
    name = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
    assert start("qwen", **{name: "mine.json"})[1][name] == "mine.json"

    # A session that a Qwen opens must not take that one's hooks for the user's defaults.
    parents = start("qwen")[1][name]
    childs = start("qwen", **{name: parents})[1][name]
    assert childs != parents and "Stop" in json.loads(Path(childs).read_text())["hooks"]

    (sandbox.home / "system-defaults.json").write_text("{}")
    assert name not in start("qwen", QWEN_CODE_SYSTEM_SETTINGS_PATH=str(sandbox.home / "settings.json"))[1]


@pytest.fixture
def qwen_hooks(sandbox, start):
    """Runs Qwen's hooks as it would, and returns the names of the events that af got from them."""
    env = start("qwen")[1]
    hooks = json.loads(Path(env["QWEN_CODE_SYSTEM_DEFAULTS_PATH"]).read_text())["hooks"]
    events = sandbox.data / "sessions" / env["AF_SESSION_ID"] / "events"

    def run(*calls, **variables):
        before = len(events.read_text())
        for name, payload in calls:
            command, text = hooks[name][0]["hooks"][0]["command"], json.dumps(payload, separators=",:")
            subprocess.run(command, shell=True, input=text, text=True, env=env | variables, check=True)
        return re.findall(r" hook:(\w+) ", events.read_text()[before:])

    return run


def test_a_qwen_that_the_agent_starts_reports_nothing(qwen_hooks):
    assert qwen_hooks(("Stop", {}), QWEN_CODE="1") == []
    assert qwen_hooks(("Stop", {})) == ["Stop"]


def test_qwens_turn_is_settled_only_after_a_hook_sent_it_back_and_it_finished(qwen_hooks):
    sent_back, idle = ("Stop", {"stop_hook_active": True}), ("Notification", {})
    assert qwen_hooks(("Stop", {"stop_hook_active": False}), idle) == ["Stop"]
    assert qwen_hooks(sent_back, idle, idle) == ["Stop", "settled"]
    assert qwen_hooks(sent_back, ("StopFailure", {}), idle) == ["Stop", "StopFailure"]
