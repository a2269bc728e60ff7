"""A session's account, and a wrapper in place of its agent's program. The agents only say how they were started."""

import json
import subprocess
import sys

import pytest

from agentfactory.core.model.errors import SetupError, UsageError
from agentfactory.core.model.recipe import Definition
from agentfactory.core.sessions import creation, definitions, recovery, shortcut
from agentfactory.core.store.documents import Documents
from tests.support.rig import until

_SPY = """#!{python} -IS
import json, os, sys
with open("started.new", "w") as file:
    json.dump([os.path.basename(sys.argv[0]), sys.argv[1:], dict(os.environ)], file)
os.rename("started.new", "started")
"""


@pytest.fixture
def spies(sandbox):
    (folder := sandbox.root / "bin").mkdir()
    for name in ("claude", "codex", "opencode", "gemini", "pi", "mine"):
        (folder / name).write_text(_SPY.format(python=sys.executable))
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{sandbox.env['PATH']}"}


async def started(rig, session):
    """The program's name, its arguments and its environment, once it has ended."""
    await until((path := rig.work / "started").exists)
    await rig.becomes(session, "exited")
    found = json.loads(path.read_text())
    path.unlink()
    return found


def log_in_with(rig, monkeypatch, **variables):
    """Changes what a new session inherits on the rig's host."""
    if rig.remote:
        lines = [f"export {name}={json.dumps(value)}\n" for name, value in variables.items() if value]
        (rig.home / ".profile").write_text("".join(lines))
        return
    for name, value in variables.items():
        monkeypatch.setenv(name, value) if value else monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(("first", "later"), [("/it's a 'b'", None), (None, "/other"), ("/one", "/other")])
async def test_a_resume_gets_the_first_account_and_nothing_else_is_kept(
    rig, spies, monkeypatch, first, later
):
    log_in_with(rig, monkeypatch, CLAUDE_CONFIG_DIR=first, TOKEN="s3cr3t")
    session = await rig.open(harness="claude-code", env=spies)
    saved = rig.data / "sessions" / session.id / "account"
    shown = f'. {saved}; printf %s "$HOME ${{CLAUDE_CONFIG_DIR-unset}}"'
    assert subprocess.check_output(["sh", "-c", shown], text=True) == f"{rig.home} {first or 'unset'}"
    await started(rig, session)
    assert not any(b"s3cr3t" in path.read_bytes() for path in rig.data.rglob("*") if path.is_file())

    log_in_with(rig, monkeypatch, CLAUDE_CONFIG_DIR=later, TOKEN="new", HOME=str(rig.work))
    await recovery.resume(rig.engine, session.id)
    env = (await started(rig, session))[2]
    assert (env.get("CLAUDE_CONFIG_DIR"), env["HOME"], env["TOKEN"]) == (first, str(rig.home), "new")

    saved.unlink()
    await recovery.resume(rig.engine, session.id)
    assert (await started(rig, session))[2].get("CLAUDE_CONFIG_DIR") == later and not saved.exists()


async def test_the_account_is_the_one_that_the_agent_gets(rig, spies):
    for options, folder in [
        ({"env": spies | {"CODEX_HOME": "/given"}}, "/given"),
        ({"env": spies, "cmd": "A=1 CODEX_HOME=~/'a b' mine"}, f"{rig.home}/a b"),
    ]:
        session = await rig.open(harness="codex", **options)
        assert (
            f"export CODEX_HOME='{folder}'\n" in (rig.data / "sessions" / session.id / "account").read_text()
        )
        assert (await started(rig, session))[2]["CODEX_HOME"] == folder


@pytest.mark.parametrize("harness", ["claude-code", "codex", "opencode", "gemini"])
async def test_a_wrapper_gets_all_that_the_program_would(rig, spies, harness):
    async def run(cmd):
        session = await rig.open(cmd, harness=harness, env=spies, model="codex", args=["a b", "gemini"])
        name, args, env = await started(rig, session)
        conversation = rig.host_sessions.records[session.id].recipe.conversation
        return session, name, [word.replace(session.id, "").replace(conversation, "") for word in args], env

    *_, usual, _ = await run(None)
    assert (await run("mine"))[1:3] == ("mine", usual)
    session, name, args, env = await run("FOO='1 2' mine --x \"it's\"")
    assert (name, args, env["FOO"]) == ("mine", ["--x", "it's", *usual], "1 2")
    await recovery.resume(rig.engine, session.id)
    name, args, env = await started(rig, session)
    assert (name, args[:2], env["FOO"]) == ("mine", ["--x", "it's"], "1 2")


@pytest.mark.parametrize(
    ("harness", "args"),
    [
        ({"command": "acme --agent acme"}, ["-x", "--agent", "acme"]),
        ({"command": "acme{{if .Model}} --model {{.Model}}{{end}}"}, ["-x"]),
        ({"command": "test acme && A=1 exec /opt/acme run", "binary": "acme"}, ["-x", "run"]),
        ({"command": "env A='x acme y' acme run", "binary": "acme"}, ["-x", "run"]),
        ({"command": "npx acme"}, None),
        ({"command": "sh {{.FilesDir}}/go.sh", "binary": "acme"}, None),
    ],
)
def test_the_program_of_a_users_harness_is_replaced_only_where_it_is_known(sandbox, spies, harness, args):
    sandbox.configure(harnesses={"acme": harness})
    flags = ["--harness", "acme", "--cmd", "mine -x"]
    if args is None:
        for words in (["open"], ["define", "d"]):
            assert "cannot tell which word" in sandbox.af(*words, *flags, code=2).stderr
        assert sandbox.json("status", "--all") == sandbox.json("defs") == []
    else:
        sandbox.af("open", *flags, env=spies)
        sandbox.af("wait", "acme", "--for", "exited")
        assert json.loads((sandbox.work / "started").read_text())[:2] == ["mine", args]


async def test_a_definition_keeps_its_wrapper_only_with_its_harness(engine):
    async def change(**options):
        changed = await definitions.define(engine, "d", **options)
        return changed.harness, changed.config.get("cmd")

    assert await change(cmd="make deploy") == ("custom", "make deploy")
    assert await change(harness="codex") == ("codex", None)
    assert await change(cmd="mine") == ("codex", "mine")
    assert await change(harness="codex", model="m") == ("codex", "mine")
    assert await change(cmd="") == ("codex", None)


async def test_it_is_the_wrapper_that_must_be_installed(rig, spies):
    (rig.work / "here").symlink_to(rig.sandbox.root / "bin/mine")
    place = {"host": rig.host, "work_dir": str(rig.work)}
    for cmd in ("A=1 absent --x", "./absent"):
        await definitions.define(rig.engine, "d", harness="claude-code", cmd=cmd)
        with pytest.raises(SetupError, match="absent"):
            await shortcut.find_or_open(rig.engine, "d", **place)
    await definitions.define(rig.engine, "d", cmd="./here")
    session, _ = await shortcut.find_or_open(rig.engine, "d", **place)
    assert (await started(rig, session))[0] == "here"


@pytest.mark.parametrize("flag", [{"autonomous": True}, {"effort": "high"}, {"mcp": True}])
async def test_a_flag_that_would_be_ignored_is_refused(engine, flag):
    for operation in (
        creation.open(engine, cmd="cat", **flag),
        definitions.define(engine, "d", cmd="cat", **flag),
    ):
        with pytest.raises(UsageError, match=f"no use for --{next(iter(flag))}"):
            await operation
    assert (await definitions.define(engine, "d", harness="pi", autonomous=True)).autonomous


async def test_what_was_stored_with_an_ignored_flag_still_opens_and_resumes(rig, spies):
    stored = Definition(name="d", harness="custom", config={"cmd": "mine"}, model="m", autonomous=True)
    await Documents(rig.engine.database, "definition", Definition).put("d", stored)
    await definitions.define(rig.engine, "d", env=spies)
    session = await rig.open(definition="d")
    await started(rig, session)
    await recovery.resume(rig.engine, session.id)
    assert (await started(rig, session))[0] == "mine"
