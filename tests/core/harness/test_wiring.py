"""The built-in harnesses add to what the user has set up. The agents here only print how they were started."""

import json
import subprocess
import sys
import tomllib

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
