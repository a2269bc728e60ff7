"""The installed `af`, as a script or an agent uses it."""

import json
import re
import subprocess

from agentfactory.app.demo.harness import HARNESS, NAME
from tests.support.remote import Remote
from tests.support.sandbox import AF, eventually


def standin(sandbox, *args):
    record = sandbox.root / "record"
    record.touch()
    sandbox.af("open", "--harness", NAME, "--name", "worker", "--", "--record", record, *args)
    return lambda: [
        each["prompt"] for each in map(json.loads, record.read_text().splitlines()) if "prompt" in each
    ]


def trust(sandbox):
    sandbox.af("wait", "worker", "--for", "awaiting-input")
    sandbox.af("answer", "worker", "yes")


def test_output_and_exit_codes(sandbox):
    standin(sandbox)
    assert sandbox.af("ask", "worker", "-", input="SAY two\nlines\n").stdout == "two\nlines\n"
    assert "API Error" in sandbox.af("ask", "worker", "ERR", code=1).stderr

    turn = sandbox.af("ask", "worker", "--detach", "RUN", "make").stdout.strip()
    sandbox.af("wait", "worker")
    late = sandbox.af("result", turn, "--timeout", "100ms", code=5)
    assert turn in late.stderr and "1. Yes" in late.stderr and not late.stdout
    assert sandbox.json("result", "worker", code=1)["state"] == "blocked"
    assert "af interrupt" in sandbox.af("cancel", turn).stderr

    assert [each["state"] for each in sandbox.json("turns")] == ["done", "failed", "cancelled"]
    assert turn in sandbox.af("turns", "worker").stdout
    sandbox.af("cancel", "worker", code=3)
    sandbox.af("ask", "nobody", "hello", code=3)


def test_the_background_process_outlives_a_killed_agent_and_leaves_when_it_is_done(sandbox):
    sandbox.configure(background={"linger": "0s"})
    received = standin(sandbox, "--trust")
    boss = sandbox.open("af ask worker --detach SAY hello; cat")
    eventually(lambda: "." in sandbox.af("peek", boss).stdout)
    sandbox.af("kill", boss)
    assert sandbox.json("turns")[0]["asker"] == boss

    # Keys through tmux, so that no other af can start it.
    sandbox.af("wait", "worker", "--for", "awaiting-input")
    sandbox.tmux("send-keys", "-t", f"af-{sandbox.json('status', 'worker')['id']}", "2")
    eventually(lambda: received() == ["SAY hello"])
    eventually(lambda: not sandbox.background_pids())


def test_the_next_command_carries_on_for_a_killed_asker(sandbox):
    received = standin(sandbox, "--trust")
    with subprocess.Popen([AF, "ask", "worker", "SAY hello"], stderr=subprocess.PIPE, text=True) as asker:
        assert "trust this folder" in asker.stderr.readline()
        asker.kill()
    trust(sandbox)
    eventually(lambda: received() == ["SAY hello"])
    assert sandbox.af("result", "--wait", "worker").stdout == "hello\n"


def test_a_waiting_background_process_learns_of_a_new_host(sandbox):
    standin(sandbox, "--trust")
    sandbox.af("ask", "worker", "--detach", "SAY held up")
    sandbox.af("wait", "worker")
    with Remote(sandbox):
        late = sandbox.af(
            "open", "-q", "--harness", NAME, "--host", "box", "--prompt", "SAY far"
        ).stdout.strip()
        eventually(lambda: sandbox.json("turns", late)[0]["result"] == "far")


def test_projects(sandbox):
    sandbox.af("project", "create", "shop", "-C", sandbox.home)
    sandbox.af("project", "create", "-bad", code=2)
    sandbox.af("project", "create", "a/b", code=2)
    sandbox.af("project", "create", "lost", "-C", "missing", code=1)
    for words in ("project switch none", "project close none", "open --cmd cat --project none"):
        sandbox.af(*words.split(), code=3)

    outside = sandbox.json("open", "--cmd", "cat", "--name", "api")
    sandbox.af("project", "switch", "shop")
    inside = sandbox.json("open", "--cmd", "cat", "--name", "api")
    assert (inside["name"], inside["project"], inside["work_dir"]) == ("api", "shop", str(sandbox.home))
    assert sandbox.json("project", "list") == [
        {"name": "shop", "work_dir": str(sandbox.home), "current": True, "sessions": 1}
    ]

    assert inside["id"] in sandbox.af("project", "close", "shop", "--forget").stdout
    assert [each["id"] for each in sandbox.json("status")] == [outside["id"]]
    assert sandbox.json("open", "--cmd", "cat")["project"] is None
    assert sandbox.json("project", "list") == []


def test_the_skill_is_installed_once_and_overwrites_nothing(sandbox):
    (sandbox.work / ".git").mkdir()
    (inner := sandbox.work / "src").mkdir()
    (notes := sandbox.work / "CLAUDE.md").write_text("# Ours")
    (edited := sandbox.work / ".agents/skills/af/SKILL.md").parent.mkdir(parents=True)
    edited.write_text("mine")
    for _ in range(2):
        sandbox.af("skill", "--install", cwd=inner)

    guide = sandbox.af("skill").stdout
    assert guide.startswith("---\nname: af\ndescription: ")
    assert (sandbox.work / ".claude/skills/af/SKILL.md").read_text() == guide
    assert edited.read_text() == "mine"
    assert notes.read_text().startswith("# Ours\n\n") and notes.read_text().count("ROLE: EXECUTOR") == 1
    assert not (sandbox.work / "AGENTS.md").exists()


def test_an_agent_that_af_cannot_read_is_in_the_inbox_with_its_screen_and_ask_says_so(sandbox):
    sandbox.configure(harnesses={"drifted": HARNESS | {"command": "echo a new look; cat"}})
    session = sandbox.af("open", "-q", "--harness", "drifted").stdout.strip()
    eventually(lambda: "a new look" in sandbox.af("peek", session).stdout)
    # It started a minute ago, as far as a new reader can tell.
    events = sandbox.data / "sessions" / session / "events"
    events.write_text(re.sub(r"(?m)^\d+", lambda found: str(int(found[0]) - 60), events.read_text()))
    (sandbox.data / "af.db").unlink()
    (item,) = sandbox.json("inbox")
    assert (item["reason"], item["metadata"]["screen"]) == ("unreadable", "a new look")
    assert "    a new look" in sandbox.af("inbox").stdout
    assert "unreadable" in sandbox.af("ask", session, "hello", "--timeout", "1s", code=5).stderr
    assert "unreadable" in sandbox.af("send", session, "hello", code=1).stderr
