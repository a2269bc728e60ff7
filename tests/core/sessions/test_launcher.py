"""Opening sessions: what they are given, and what they are called."""

import json
import shlex
import stat
import subprocess
from pathlib import Path

import pytest

from agentfactory.core.fleet.tasks import gather
from agentfactory.core.logs import log_text, screens
from agentfactory.core.model.errors import AfError, NotFoundError, UsageError
from agentfactory.core.monitor import overview, waits
from agentfactory.core.sessions import creation, definitions, names, termination
from tests.support.rig import until


async def output_of(rig, cmd, **options):
    session = await rig.open(f"{{ {cmd}; }} >out.tmp && mv out.tmp out", **options)
    assert (await rig.becomes(session, "exited")).exit_code == 0
    with open(f"{session.work_dir}/out") as file:
        return file.read()


async def test_a_session_knows_who_it_is(rig):
    said = await output_of(rig, 'echo "$AF_SESSION_ID $AF_SESSION_NAME [$TMUX] $TERM"', name="it's $me")
    [session] = await overview.status(rig.engine, all=True)
    assert said.startswith(f"{session.id} it's $me [] ")
    assert said.endswith("-256color\n")


async def test_a_large_value_arrives_whole_and_shows_in_no_argument_list(rig):
    value = "s3cr3t'\"$`\\\n#{pid}" * 1800
    session = await rig.open('printf %s "$BIG" >big; echo ready; cat', env={"BIG": value})
    await rig.shows(session, "ready")
    assert (rig.work / "big").read_text() == value
    assert "s3cr3t" not in subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, text=True).stdout
    assert "s3cr3t" not in json.dumps(session.to_json())


async def test_a_value_that_no_program_could_be_given_is_refused(rig):
    with pytest.raises(UsageError, match="BIG is over"):
        await rig.open("cat", env={"BIG": "x" * 200_000})
    assert await overview.status(rig.engine, all=True) == []


async def test_an_awkward_folder(rig):
    folder = rig.work / "it's #S; $x é"
    folder.mkdir()
    assert await output_of(rig, "pwd", work_dir=str(folder)) == f"{folder}\n"


async def test_arguments_reach_the_command_verbatim(rig):
    words = ["a b", "", "it's", "$HOME", "-x", ";"]
    session = await rig.open("printf '<%s>'", args=words)
    await rig.becomes(session, "exited")
    assert await log_text.logs(rig.engine, session.id) == "".join(f"<{word}>" for word in words) + "\n"


async def test_a_missing_folder_leaves_nothing(rig):
    with pytest.raises(AfError, match="there is no folder"):
        await rig.open("cat", work_dir=str(rig.work / "absent"))
    assert await overview.status(rig.engine, all=True) == []


async def test_an_instant_failure_keeps_its_code_and_its_message(rig):
    async def one(number):
        session = await rig.open(f"echo broken {number} >&2; exit 3")
        ended = await waits.wait(rig.engine, session.id, until=["exited"])
        await until(lambda: log_text.logs(rig.engine, session.id))
        return (
            ended.exit_code,
            await log_text.logs(rig.engine, session.id),
            await screens.peek(rig.engine, session.id),
        )

    assert await gather(one, range(6), limit=2) == [(3, f"broken {n}\n", f"broken {n}") for n in range(6)]


async def test_af_keeps_its_files_private_and_the_agent_keeps_its_umask(rig):
    assert await output_of(rig, "umask") != "0077\n"
    for path in [Path(rig.host_sessions.host.data_dir), *Path(rig.host_sessions.host.data_dir).rglob("*")]:
        assert path.is_symlink() or not path.exists() or stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


async def test_a_taken_name_gets_a_number_until_its_holder_ends(rig):
    first, second, third = [await rig.open("cat", name="api") for _ in range(3)]
    assert [each.name for each in (first, second, third)] == ["api", "api-2", "api-3"]
    await termination.kill(rig.engine, first.id)
    again = await rig.open("cat", name="api")
    assert again.name == "api"
    assert (await overview.session(rig.engine, "api")).id == again.id


async def test_an_id_wins_over_a_name_and_two_finished_namesakes_are_ambiguous(rig):
    first = await rig.open("cat", name="twin")
    await rig.open("cat", name=first.id)
    assert (await overview.session(rig.engine, first.id)).name == "twin"
    await termination.kill(rig.engine, first.id)
    second = await rig.open("cat", name="twin")
    await termination.kill(rig.engine, second.id)
    with pytest.raises(AfError, match="names 2 sessions") as raised:
        await overview.session(rig.engine, "twin")
    assert first.id in str(raised.value) and second.id in str(raised.value)


async def test_rename_frees_the_old_name_and_claims_the_new(rig):
    one, _ = await rig.open("cat", name="one"), await rig.open("cat", name="two")
    assert (await names.rename(rig.engine, "one", "two")).name == "two-2"
    assert (await names.rename(rig.engine, one.id, "世界 #{x}")).name == "世界 #{x}"
    with pytest.raises(NotFoundError):
        await overview.session(rig.engine, "one")
    assert (await rig.open("cat", name="one")).name == "one"
    assert (await rig.open("cat", name="世界 #{x}")).name == "世界 #{x}-2"


@pytest.mark.parametrize("name", ["", " ", "a:b", "a\nb", "\x1b[31m", "x" * 129])
async def test_bad_names_are_refused(engine, name):
    with pytest.raises(UsageError, match="cannot be a name"):
        await creation.open(engine, name=name, cmd="cat")


def test_a_configured_harness_gets_its_fields_files_and_environment(sandbox):
    command = 'cat {{shellquote .FilesDir}}/deep/note; echo {{.Name}} {{.Config.size}} {{.Env.A}} "$A$B"'
    sandbox.configure(
        harnesses={
            "mine": {"command": command, "files": {"deep/note": "{{kept}} "}, "env": {"A": "1", "B": "2"}}
        }
    )
    sandbox.af("define", "d", "--harness", "mine", "--config", "size=big", "-e", "A=9", "--open")
    sandbox.af("wait", "d", "--for", "exited")
    assert sandbox.af("logs", "d").stdout == "{{kept}} d big 9 92\n"


async def test_a_definition_changes_only_in_the_fields_given(engine, sandbox):
    await definitions.define(
        engine, "d", harness="claude-code", cmd="true", model="m", env={"A": "1"}, work_dir="."
    )
    changed = await definitions.define(engine, "d", env={"B": "2"})
    assert changed.to_json() == {
        "name": "d",
        "harness": "claude-code",
        "model": "m",
        "work_dir": str(sandbox.work),
        "env": {"A": "1", "B": "2"},
        "config": {"cmd": "true"},
        "service": False,
    }
    session = await creation.open(engine, "d", model="other", env={"AF_THING": "x"})
    assert (session.name, session.definition, session.model) == ("d", "d", "other")
    copied = await definitions.define(engine, "copy", source=session.id)
    assert (copied.model, copied.env, shlex.split(copied.config["cmd"])) == (
        "other",
        {"A": "1", "B": "2"},
        ["true"],
    )
