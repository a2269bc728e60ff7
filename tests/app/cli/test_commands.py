"""The installed `af`, as scripts use it."""

import re
import subprocess
import sys

import pytest

from agentfactory.app.cli import table
from tests.support.sandbox import eventually

KEYS = (
    "id name definition harness model command work_dir status pid pgid exit_code service log_path started_at"
    " last_active ended_at metadata host stale project parent reason question seen branch"
)


def test_the_session_json(sandbox):
    assert sandbox.json("status") == []
    session_id, name = sandbox.af("open", "--cmd", "exec cat").stdout.rstrip("\n").split("  ")
    [session] = sandbox.json("status")
    assert " ".join(session) == KEYS
    assert re.fullmatch("[a-z0-9]{6}", session_id)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", session["started_at"])
    expected = {"id": session_id, "name": "custom", "host": "local", "exit_code": None, "ended_at": None}
    assert {key: session[key] for key in expected} == expected and name == "custom"
    assert session["log_path"] == f"{sandbox.data}/logs/{session_id}.log"
    assert subprocess.check_output(["ps", "-o", "comm=", "-p", str(session["pid"])]).strip().endswith(b"cat")


def test_a_scripts_day(sandbox):
    sandbox.open(
        'while read -r line; do echo "got $line"; af signal $AF_SESSION_ID done; done; exit 7', "--name", "w"
    )
    sandbox.af("send", "w", "two", "words")
    assert sandbox.af("wait", "w", "--for", "done").stdout == "done\n"
    assert sandbox.json("send", "w", "-", input="piped\n")["confirmed"] is False
    sandbox.af("wait", "w")
    assert sandbox.json("peek", "w", "--lines", "1") == {"screen": "got piped"}
    assert "done" in sandbox.af("status", "w").stdout
    sandbox.af("key", "w", "C-d")
    assert sandbox.af("wait", "w", "--for", "awaiting-input", code=1).stdout == "exited\n"
    assert "exited(7)" in sandbox.af("status", "--all").stdout
    assert "already" in sandbox.af("close", "w").stderr
    assert sandbox.af("logs", "w", "-n", "2").stdout == "piped\ngot piped\n"
    sandbox.af("attach", "w", code=1)
    assert sandbox.af("prune", "-q").stdout == ""
    assert sandbox.json("status", "--all") == []


def test_interrupt_is_ctrl_c_by_default(sandbox):
    session = sandbox.open("trap 'echo caught' INT; echo ready; while :; do sleep 1; done")
    eventually(lambda: "ready" in sandbox.af("peek", session).stdout)
    sandbox.af("interrupt", session)
    eventually(lambda: "caught" in sandbox.af("peek", session).stdout)
    assert sandbox.json("status", session)["exit_code"] is None


def test_ending_several_goes_on_past_one_that_is_not_there(sandbox):
    first, second, _ = (sandbox.open("cat") for _ in range(3))
    sandbox.af("kill", first, "nobody", second, code=3)
    assert len(sandbox.json("status")) == 1
    assert sandbox.af("close", "--all", "-q").stdout == ""
    assert sandbox.json("status") == []


def test_wrong_calls_get_one_line_and_their_exit_code(sandbox):
    sandbox.open("cat", "--name", "w")
    calls = {
        2: ["frobnicate", "open", "open --cmd x -e A", "open --cmd x -e 1A=2", "status --nope", "signal w working",
            "wait w --for sleepy", "wait w --timeout 5", "logs w -n -1", "kill", "kill w --all", "key w Entr",
            "send w", "completion tcsh", "define d", "rename w a:b"],
        3: ["status nobody", "open nodef", "rm-def nodef", "peek nohost:w"],
        1: ["open --harness nope", "open --cmd x -C /no/such", "rm w", "dashboard"],
        4: ["cursor-agent"],
        5: ["wait w --for done --timeout 50ms"],
    }  # fmt: skip
    for code, lines in calls.items():
        for line in lines:
            assert re.fullmatch(r"af: [^\n]+\n", sandbox.af(*line.split(), code=code).stderr), line


def test_flags_beat_variables_and_go_anywhere(sandbox):
    other = sandbox.root / "it's #S %d"
    sandbox.af("--socket", "two", "open", "--cmd", "af status; cat", "--name", "far", f"--data-dir={other}")
    assert sandbox.json("status") == []
    place = ("--socket", "two", "--data-dir", other)
    eventually(lambda: " far " in sandbox.af("logs", "far", *place).stdout)
    assert sandbox.json(*place, "status", "far")["log_path"].startswith(str(other))


@pytest.mark.parametrize("locale", [None, "C"])
def test_no_locale_changes_nothing(sandbox, locale):
    env = {"LANG": None, "LC_ALL": locale}
    session = sandbox.open("cat", "--name", "é 世界", env=env)
    sandbox.af("send", "é 世界", "héllo\t世界", env=env)
    assert sandbox.json("status", session, env=env)["name"] == "é 世界"
    assert sandbox.af("peek", session, env=env).stdout.split()[:2] == ["héllo", "世界"]
    assert sandbox.af("logs", session, env=env).stdout.startswith("héllo\t世界\n")


def test_each_session_gets_its_own_callers_environment(sandbox):
    show = 'echo "$X,$Y,$CLAUDECODE"'
    first = sandbox.open(f"{show}; cat", env={"X": "1", "Y": "1"})
    second = sandbox.open(show, env={"X": "2", "CLAUDECODE": "1"})
    assert eventually(lambda: sandbox.af("logs", first).stdout) == "1,1,\n"
    assert eventually(lambda: sandbox.af("logs", second).stdout) == "2,,\n"


@pytest.mark.parametrize("words", ["dashboard", "attach $AF_SESSION_ID", "claude"])
def test_the_terminal_commands_refuse_inside_a_session(sandbox, words):
    session = sandbox.open(f"af {words}")
    assert sandbox.json("wait", session, "--for", "exited")["exit_code"] == 1
    assert "inside a session" in sandbox.af("logs", session).stdout


def test_colour_only_on_a_terminal_and_never_under_no_color(sandbox):
    sandbox.open("cat", "--name", "世界")
    sandbox.open("cat", "--name", "abcd")
    piped = sandbox.af("status").stdout
    assert "\x1b" not in piped
    assert piped.splitlines()[1].index("custom") + 2 == piped.splitlines()[2].index("custom")
    for prefix, coloured in (("", True), ("NO_COLOR=1", False)):
        terminal = sandbox.terminal(f"{prefix} af status")
        terminal.shows("[ended 0]")
        assert ("\x1b[1m" in terminal.screen("-e")) is coloured


def test_af_agent_opens_attaches_and_finds_it_again(sandbox):
    program = sandbox.root / "bin/mine"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "args: $*"; exec cat\n')
    program.chmod(0o755)
    sandbox.env["PATH"] += f":{program.parent}"
    sandbox.configure(harnesses={"my-agent": {"command": "mine"}})

    for words in ("mine --name x -h", "mine"):
        terminal = sandbox.terminal(f"af {words}", size=(150, 45))
        terminal.shows("args: --name x -h")
        eventually(
            lambda: sandbox.tmux("list-panes", "-a", "-F", "#{pane_width}x#{pane_height}") == "150x45\n"
        )
        terminal.press("C-b", "d")
        terminal.shows("[ended 0]")
        assert [each["name"] for each in sandbox.json("status")] == ["mine-work"]

    terminal = sandbox.terminal("af --new mine again")
    terminal.shows("args: again")
    terminal.press("C-d")
    terminal.shows("[ended 0]")


def test_every_command_has_help_with_an_example(sandbox):
    overview = sandbox.af().stdout
    for name in table.MODULES:
        assert table.load(name).examples, name
        assert f"  {name} " in overview
    assert "Examples:\n  af send" in sandbox.af("send", "--help").stdout


def test_a_short_command_loads_no_heavy_library(sandbox):
    sandbox.open("cat", "--name", "w")
    probe = "from agentfactory.app.cli.shell import run; import sys; run(sys.argv[1:]); print(*sys.modules)"
    for words in (["status"], ["peek", "w"], ["signal", "w", "done"], ["send", "w", "x"]):
        out = subprocess.check_output([sys.executable, "-c", probe, *words], env=sandbox.env, text=True)
        loaded = {name.split(".")[0] for name in out.splitlines()[-1].split()}
        assert "anyio" in loaded
        assert not loaded & {"textual", "rich", "asyncssh", "mcp", "pyte", "ruamel"}


def test_hooks_and_an_agents_own_signal_start_no_python(sandbox):
    session = sandbox.open(
        'export PYTHONHOME=/broken; af-hook x "{}" && af signal $AF_SESSION_ID done --result fine; cat'
    )
    assert sandbox.af("wait", session, "--for", "done").stdout == "done\n"
    assert sandbox.af("peek", session).stdout.strip() == ""
