"""The user's SSH config, host keys, and questions for a person."""

import contextlib
import shutil
import socket
import subprocess

import anyio
import asyncssh
import pytest

from agentfactory.core.machines import registry
from tests.support.logins import Person, reaches, refusal, run
from tests.support.remote import SSH, USER, new_key, on_both_clients
from tests.support.sandbox import eventually


@on_both_clients
async def test_an_unknown_key_is_shown_and_remembered(remote, rig_on, client):
    remote.known_hosts.write_text("# no newline at the end" * (client == "asyncssh"))
    fingerprint = asyncssh.import_public_key(remote.host_key).get_fingerprint()
    assert fingerprint in await refusal(await rig_on(remote))
    assert remote.authentications == 0

    person = Person("yes")
    assert await reaches(await rig_on(remote, person))
    [(question, secret)] = person.asked
    assert fingerprint in question and not secret
    assert await reaches(await rig_on(remote))


@on_both_clients
async def test_a_person_who_declines_is_asked_again_only_on_request(remote, rig_on):
    remote.known_hosts.unlink()
    rig = await rig_on(remote, person := Person("no", "yes"))
    assert await refusal(rig) == await refusal(rig)
    assert len(person.asked) == 1 and not remote.known_hosts.exists()
    await registry.reconnect(rig.engine, "box")
    assert await reaches(rig)


@pytest.mark.parametrize("policy", ["ask", "no"])
@on_both_clients
async def test_a_changed_key_is_refused_without_asking(remote, rig_on, policy):
    remote.host_key = new_key(remote.root / "former_key")
    remote.reach_by(remote.port, f"StrictHostKeyChecking {policy}")
    assert "host key has changed" in await refusal(await rig_on(remote, Person()))
    assert remote.authentications == 0


@on_both_clients
async def test_a_recorded_key_of_another_kind_is_refused_too(remote, rig_on):
    remote.host_key = asyncssh.generate_private_key("ecdsa-sha2-nistp256").export_public_key().decode()
    remote.reach_by(remote.port)
    assert "ssh-keygen" in await refusal(await rig_on(remote, Person()))


@on_both_clients
async def test_a_revoked_key_is_refused(remote, rig_on):
    remote.known_hosts.write_text(f"@revoked * {remote.host_key}")
    assert "revoked" in await refusal(await rig_on(remote, Person()))


async def test_the_key_of_another_port_is_no_sign_of_a_change(remote, rig_on):
    remote.known_hosts.write_text(f"not a line\n127.0.0.1 {new_key(remote.root / 'port_22')}")
    assert await reaches(await rig_on(remote, Person("yes")))


@on_both_clients
@pytest.mark.skipif(not SSH, reason="needs ssh")
async def test_a_key_that_is_accepted_unasked_is_recorded_as_ssh_would(remote, rig_on):
    remote.reach_by(remote.port, "StrictHostKeyChecking accept-new", "HashKnownHosts yes")
    remote.known_hosts.unlink()
    assert await reaches(await rig_on(remote))
    assert remote.known_hosts.read_text().startswith("|1|")
    assert run(SSH, "-F", remote.ssh_config, "-o", "StrictHostKeyChecking=yes", "box", "true").returncode == 0


@on_both_clients
@pytest.mark.skipif(not SSH, reason="needs ssh")
async def test_strict_host_key_checking_is_honoured(remote, rig_on):
    remote.reach_by(remote.port, "StrictHostKeyChecking yes")
    remote.known_hosts.unlink()
    assert "StrictHostKeyChecking" in await refusal(await rig_on(remote, Person()))
    remote.reach_by(remote.port, "StrictHostKeyChecking accept-new", "UserKnownHostsFile /dev/null")
    assert await reaches(await rig_on(remote))


@on_both_clients
async def test_a_passphrase_is_asked_for_once_even_across_a_lost_link(remote, relay, rig_on):
    (remote.root / "authorized_keys").write_text(new_key(remote.identity, "sesame"))
    assert "needs its passphrase" in await refusal(await rig_on(remote))
    rig = await rig_on(remote, person := Person("wrong", "sesame"))
    assert await reaches(rig)
    relay.cut()
    assert await reaches(rig)
    assert person.asked == [(f"Passphrase for {remote.identity}:", True)] * 2


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")
async def test_a_key_that_ssh_keygen_locked(remote, rig_on):
    subprocess.run(
        ["ssh-keygen", "-qp", "-a1", "-N", "sesame", "-f", remote.identity], check=True, capture_output=True
    )
    assert await reaches(await rig_on(remote, Person("sesame")))


@pytest.mark.skipif(not shutil.which("ssh-agent"), reason="needs OpenSSH")
@pytest.mark.parametrize("only", ["yes", "no"])
async def test_the_agent_is_used_and_useless_identity_files_passed_over(remote, rig_on, monkeypatch, only):
    (remote.root / "junk").write_text("not a key")
    files = (f"IdentityFile {remote.root}/{name}" for name in ("junk", "authorized_keys"))
    remote.reach_by(remote.port, f"IdentitiesOnly {only}", *files)
    path = remote.root / "agent"
    with subprocess.Popen(["ssh-agent", "-D", "-a", path], stdout=subprocess.DEVNULL) as agent:
        try:
            eventually(path.exists)
            monkeypatch.setenv("SSH_AUTH_SOCK", str(path))
            subprocess.run(["ssh-add", "-q", remote.identity], check=True)
            remote.identity.unlink()
            assert await reaches(await rig_on(remote, Person()))
        finally:
            agent.terminate()


@on_both_clients
async def test_a_wrong_key_is_not_tried_over_and_over(remote, relay, rig_on):
    new_key(remote.identity)
    rig = await rig_on(remote)
    assert f"{USER}@box was refused" in await refusal(rig)
    relay.cut(refuse=True)
    assert f"{USER}@box was refused" in await refusal(rig)


async def test_each_hop_of_a_jump_is_checked_and_the_usual_config_is_read(sandbox, add_remote, rig_on):
    gate, box = add_remote("gate"), add_remote("box")
    box.reach_by(box.port, "ProxyJump gate")
    gate.known_hosts.unlink()
    (sandbox.home / ".ssh").mkdir()
    (sandbox.home / ".ssh/config").write_text(f"Include {gate.ssh_config}\nInclude {box.ssh_config}\n")
    sandbox.configure(hosts={"box": {"socket": box.socket}})
    rig = await rig_on(box, person := Person("yes"))
    assert await reaches(rig)
    assert f"[127.0.0.1]:{gate.port}" in person.asked[0][0]
    assert (gate.authentications, box.authentications) == (1, 1)
    assert rig.host_sessions.host.data_dir == f"{box.home}/.local/share/agentfactory"


async def test_a_circle_of_jumps_and_a_bad_config_are_named(remote, rig_on):
    remote.reach_by(remote.port, "ProxyJump box")
    assert "circle" in await refusal(await rig_on(remote))
    remote.reach_by(remote.port, "Port many")
    assert "fix the SSH config" in await refusal(await rig_on(remote))


class SecondFactor(asyncssh.SSHServer):
    def kbdint_auth_supported(self):
        return True

    def get_kbdint_challenge(self, *_):
        return "", "", "", [("Code \x1b[2J:", False)]

    def validate_kbdint_response(self, username, responses):
        return responses == ["123456"]


class Password(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def kbdint_auth_supported(self):
        return False

    def validate_password(self, username, password):
        return password == "123456"


@pytest.mark.parametrize("server", [SecondFactor, Password])
@on_both_clients
async def test_a_password_or_second_factor_needs_a_person(remote, rig_on, server):
    listener = socket.create_server(("127.0.0.1", 0))
    remote.reach_by(listener.getsockname()[1])
    with contextlib.closing(
        await asyncssh.listen(
            sock=listener, server_factory=server, server_host_keys=[remote.root / "host_key"]
        )
    ):
        assert "use af in a terminal" in await refusal(await rig_on(remote))
        person = Person("0", "123456")
        # This server runs nothing, so that is how far a successful login gets.
        assert "refuses to run commands" in await refusal(await rig_on(remote, person))
    assert [secret for question, secret in person.asked if "\x1b" not in question] == [True, True]


@on_both_clients
async def test_a_cancelled_caller_does_not_take_the_question_along(remote, rig_on):
    remote.known_hosts.unlink()
    asked, answered = anyio.Event(), anyio.Event()

    async def slow_person(question, secret):
        assert not asked.is_set()
        asked.set()
        await answered.wait()
        return "yes"

    rig = await rig_on(remote, slow_person)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(rig.host_sessions.host.connect)
        await asked.wait()
        tasks.cancel_scope.cancel()
    answered.set()
    assert await reaches(rig)


@on_both_clients
def test_the_questions_are_put_on_a_terminal(sandbox, remote):
    remote.known_hosts.unlink()
    (remote.root / "authorized_keys").write_text(new_key(remote.identity, "sesame"))
    terminal = sandbox.terminal("af host list", size=(200, 20))
    for question, answer in (("Trust it?", "yes"), ("Passphrase for", "sesame")):
        terminal.shows(question)
        terminal.press(answer, "Enter")
    screen = terminal.shows("[ended 0]")
    assert " ms " in screen and "sesame" not in screen
