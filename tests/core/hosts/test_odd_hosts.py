"""Accounts, clocks and servers that differ from this machine's."""

import shlex
import shutil
import time

import asyncssh
import pytest

from agentfactory.core.doctor import checks
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.logs import screens
from agentfactory.core.machines import programs
from agentfactory.core.model.errors import SetupError
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import termination
from tests.support.remote import SSHD, tools
from tests.support.rig import until
from tests.support.sandbox import AF

STARTUP = {
    "bash": (".bash_profile", "echo Welcome; case $- in *i*) export FROM_LOGIN='a b';; esac"),
    "zsh": (".zshrc", "echo Welcome; export FROM_LOGIN='a b'"),
    "fish": (".config/fish/config.fish", "printf Welcome; set -x FROM_LOGIN 'a b'"),
    "tcsh": (".tcshrc", "echo Welcome\nsetenv FROM_LOGIN 'a b'"),
}


async def environment_of(rig, **options):
    await rig.open("env >env.new; mv env.new env; exec cat", **options)
    await until((rig.work / "env").exists)
    return dict(line.partition("=")[::2] for line in (rig.work / "env").read_text().splitlines())


@pytest.mark.parametrize("shell", STARTUP)
async def test_any_login_shell_with_a_banner(add_remote, rig_on, shell):
    remote = add_remote(shell=shutil.which(shell) or pytest.skip(f"needs {shell}"))
    path, text = STARTUP[shell]
    (remote.home / path).parent.mkdir(parents=True, exist_ok=True)
    (remote.home / path).write_text(f"{text}\n")
    (remote.home / ".local/share/fish/generated_completions").mkdir(parents=True)  # or fish makes them
    rig = await rig_on(remote)
    assert (await environment_of(rig))["FROM_LOGIN"] == "a b"
    odd = "it's \\ \\\\ !! $x é %s\n#"
    async with rig.host_sessions.host.feed(
        f"{{ printf %s {shlex.quote(odd)}; cat; }} >{rig.work}/fed"
    ) as stream:
        await stream.send(b"end")
    assert (rig.work / "fed").read_text() == f"{odd}end"


async def test_a_profile_that_starts_something_else(remote, rig_on):
    (remote.home / ".profile").write_text("exec cat\n")
    assert (await environment_of(await rig_on(remote)))["HOME"] == str(remote.home)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize("condition", ['[ -n "$SSH_CONNECTION" ]', '[ -z "$TMUX" ]'])
async def test_a_profile_that_runs_tmux_and_exits(add_remote, rig_on, condition):
    remote = add_remote(shell=shutil.which("bash"))
    (remote.home / ".bash_profile").write_text(
        f"case $- in *i*) ;; *) return;; esac\nif {condition}; then tmux attach; exit; fi\nexport FROM_LOGIN=1\n"
    )
    found = await environment_of(await rig_on(remote))
    assert found["FROM_LOGIN"] == "1" and "/dev/null" not in found.get("TMUX", "")


async def test_nothing_of_this_machine_is_sent(remote, rig_on, monkeypatch):
    monkeypatch.setenv("LAPTOP_SECRET", "x")
    remote.reach_by(remote.port, "SendEnv *")
    found = await environment_of(await rig_on(remote), env={"GIVEN": "1"})
    assert not {"LAPTOP_SECRET", "AF_TMUX", "SSH_CONNECTION"} & found.keys()
    assert (found["GIVEN"], found["HOME"], found["AF_DATA_DIR"]) == ("1", str(remote.home), str(remote.data))
    assert found["LANG"].endswith("UTF-8")


async def test_folders_are_the_hosts_own(box):
    (box.home / "src").mkdir()
    for given, meant in (
        ("", box.home),
        ("~", box.home),
        ("~/src", box.home / "src"),
        ("src/", box.home / "src"),
    ):
        assert (await box.open("cat", work_dir=given)).work_dir == str(meant)


async def test_without_python_or_af_an_agent_can_signal_and_is_told_the_rest(box):
    session = await box.open('command -v python3 python; af status; af signal "$AF_SESSION_ID" done; cat')
    await box.becomes(session, "done")
    assert (await screens.peek(box.engine, session.id)).startswith("af: not installed on this host")


async def test_an_af_installed_there_sees_the_same_sessions(remote, rig_on):
    (remote.home / ".local/bin").mkdir(parents=True)
    (remote.home / ".local/bin/af").symlink_to(AF)
    rig = await rig_on(remote)
    await rig.shows(
        await rig.open("af open --name child --cmd cat; af status; cat", name="parent"), "WORKDIR"
    )
    assert [(each.address, bool(each.parent)) for each in await overview.status(rig.engine)] == [
        ("box:parent", False),
        ("box:child", True),
    ]


async def test_no_tmux_on_path_says_what_to_set(sandbox, remote, rig_on):
    sandbox.configure(hosts={"box": sandbox.settings["hosts"]["box"] | {"tmux": "tmux-not-here"}})
    rig = await rig_on(remote)
    with pytest.raises(SetupError, match=r"cannot run tmux-not-here on box; .* set hosts\.box\.tmux"):
        await rig.open("cat")
    assert "hosts.box.tmux" in sandbox.af("status").stderr

    (remote.home / "bin").mkdir()
    (remote.home / "bin/tmux-not-here").symlink_to(tools() / "tmux")
    assert (await (await rig_on(remote)).open("cat")).live


@pytest.mark.parametrize("ends_unasked", [False, True])
async def test_an_account_that_cannot_run_commands_says_why(add_remote, rig_on, monkeypatch, ends_unasked):
    async def open_and_see_it_end(self, *args, **options):
        channel, session = await create_session(self, *args, **options)
        await channel.wait_closed()
        return channel, session

    create_session = asyncssh.SSHClientConnection.create_session
    if ends_unasked:
        monkeypatch.setattr(asyncssh.SSHClientConnection, "create_session", open_and_see_it_end)
    remote = add_remote(shell="/bin/echo This account is not available; exit;")
    with pytest.raises(SetupError, match="cannot reach box: This account is not available"):
        await (await rig_on(remote)).open("cat")


@pytest.mark.parametrize("offset", [600, -600])
async def test_a_clock_that_is_ten_minutes_off(remote, rig_on, monkeypatch, offset):
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() + offset)
    remote.sandbox.configure(idle_threshold="300ms")
    rig, start = await rig_on(remote), time.time() - 1
    session = await rig.open(
        "echo hello; until [ -e go ]; do sleep 0.02; done; while echo more; do sleep 0.05; done"
    )
    await rig.becomes(session, "idle")
    (rig.work / "go").touch()
    await rig.becomes(session, "working")
    ended = (await termination.kill(rig.engine, session.id)).session
    assert all(
        start < moment < time.time() + 1 for moment in (ended.started_at, ended.last_active, ended.ended_at)
    )


@pytest.mark.skipif(not SSHD, reason="needs sshd")
@pytest.mark.parametrize("most", [1, 10])
async def test_ten_agents_share_one_authentication_and_the_channels_allowed(add_remote, rig_on, most):
    rig = await rig_on(add_remote(sshd_options=[f"MaxSessions {most}"]))
    sessions = await gather(lambda _: rig.open("cat", name="same"), range(10))
    await gather(lambda each: rig.host_sessions.refresh([each.id], wait=0.1), sessions)
    assert len({each.name for each in sessions}) == 10
    assert rig.remote.authentications == 1


@pytest.mark.parametrize(
    ("kill", "only", "exclude", "ok"),
    [
        ("true", "as 0", 'as 1 "x"', False),
        ("true", "as 0", "ME", True),
        ("false", "as 0", "as 0", True),
        ("false", "ME", 'as 1 "x"', False),
    ],
)
async def test_doctor_knows_a_host_that_ends_processes_at_logout(remote, kill, only, exclude, ok):
    answers = {"KillUserProcesses": f"b {kill}", "KillOnlyUsers": only, "KillExcludeUsers": exclude}
    cases = "".join(f"{key}) echo '{value}';; " for key, value in answers.items())
    remote.install("busctl", f"case $5 in {cases} esac".replace("ME", "as 1 \"'$(id -un)'\""))
    [check] = (each for each in await checks.doctor() if each.name.startswith("host "))
    assert (check.name, check.ok, "logind.conf" in check.detail) == ("host box", ok, not ok)


async def test_agents_are_looked_for_on_the_login_path(box):
    (box.home / "claude").symlink_to("/bin/cat")
    with open(box.home / ".profile", "a") as profile:
        profile.write("PATH=$HOME:$PATH\n")
    assert (await programs.installed_agents(box.engine, "box"))["claude-code"] == "claude"


async def test_two_hosts_that_share_a_home_keep_their_own_sessions(sandbox, add_remote, rig_on):
    shared = {"socket": "shared", "data_dir": str(sandbox.root / "nfs")}
    for name in ("one", "two"):
        (sandbox.root / name).mkdir()
        remote = add_remote(name, env={"TMUX_TMPDIR": sandbox.root / name})
        remote.install("df", "echo Filesystem Type; echo server:/home nfs4 1 1 1 1% /home")
        remote.install("uname", f"echo {name}")
        sandbox.configure(hosts={name: sandbox.settings["hosts"][name] | shared})
    rig = await rig_on(remote)
    opened = [await rig.open("cat", host=name) for name in ("one", "two")]
    listed = await overview.status(rig.engine, all=True)
    assert [(each.id, each.host, each.live) for each in listed] == [
        (each.id, each.host, True) for each in opened
    ]
    assert opened[0].log_path.startswith(f"{sandbox.root}/nfs/machines/one/logs/")
