"""Which SSH config is read, with which environment, and what an edit does."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.hosts.base import Requester
from agentfactory.core.hosts.ssh import ssh_config
from agentfactory.core.hosts.ssh.connector import Connector
from agentfactory.core.hosts.ssh.options import Options, parse_values
from tests.support.logins import agent, connector, proxy, reaches, refusal
from tests.support.remote import USER, needs_openssh, new_key, on_both_clients
from tests.support.rig import until


async def no_greeting(link):
    pass


@needs_openssh
async def test_an_edit_drops_the_link_only_if_it_leads_elsewhere(remote, relay, rig_on, monkeypatch):
    (folder := remote.root / "more").mkdir()
    remote.reach_by(relay.port, f"Include {folder}/*")
    rig = await rig_on(remote)
    assert await reaches(rig)
    with monkeypatch.context() as patch:
        patch.delattr(ssh_config.SshConfig, "route")  # nothing is run while nothing has changed
        await connector(rig).notice_new_config()
    for name, line, stays in (
        ("a", "Compression yes", True),
        ("a", "Broken", True),
        ("a", "", True),
        ("b", "Port 1", False),
    ):
        (folder / name).write_text(f"{line}\n")
        await connector(rig).notice_new_config()
        assert connector(rig).connected == stays


async def test_an_edit_ends_the_rest_after_a_refusal(remote, rig_on):
    remote.identity.rename(remote.root / "moved")
    new_key(remote.identity)
    rig = await rig_on(remote)
    assert "refused" in await refusal(rig)
    remote.reach_by(remote.port, f"IdentityFile {remote.root}/moved")
    assert "refused" in await refusal(rig)
    await connector(rig).notice_new_config()
    assert await reaches(rig)


@needs_openssh
@on_both_clients
async def test_a_login_has_the_environment_of_whoever_wants_it(sandbox, remote, monkeypatch):
    proxy(sandbox, '[ "$TOKEN" ] || exit')
    remote.reach_by(remote.port, "ProxyCommand ~/bin/proxy %h %p")
    theirs = os.environ | {"TOKEN": "1", "SSH_AUTH_SOCK": str(remote.root / "agent")}
    with agent(remote.root / "agent", remote.identity):
        remote.identity.unlink()
        for name in "HOME", "PATH", "SHELL":
            monkeypatch.setenv(name, "/nowhere")
        made = Connector("box", str(remote.ssh_config), lambda: Requester(theirs), no_greeting)
        assert not (await made.link()).closed
        await made.aclose()
        monkeypatch.setenv("PATH", theirs["PATH"])


@pytest.mark.parametrize("client", ["asyncssh", "openssh", "none"])
async def test_the_usual_files_are_found_in_home(sandbox, remote, client):
    (folder := sandbox.home / ".ssh").mkdir()
    remote.identity.rename(folder / "id_ed25519")
    remote.known_hosts.rename(folder / "known_hosts")
    (folder / "config").write_text(
        "BindAddress 127.0.0.1\n" * (client == "openssh") + "IdentityFile ~/.ssh/id_ed25519\n"
    )
    if client == "none":
        (folder / "config").unlink()
    environment = os.environ | ({"PATH": "/nowhere"} if client == "none" else {})
    made = Connector(f"{USER}@127.0.0.1:{remote.port}", "", lambda: Requester(environment), no_greeting)
    await made.link()
    await made.aclose()
    await until(lambda: remote.authentications == 1)


async def test_a_config_is_followed_where_there_is_no_ssh(sandbox, remote):
    remote.reach_by(remote.port, f"ProxyCommand {proxy(sandbox, 'echo >proxied')} %h %p")
    made = Connector("box", str(remote.ssh_config), lambda: Requester({"PATH": "/nowhere"}), no_greeting)
    await made.link()
    await made.aclose()
    assert (sandbox.work / "proxied").exists()


@given(st.text(st.characters(exclude_characters="\n"), min_size=1).filter(lambda text: text != "none"))
def test_any_proxy_command_survives_printing_and_expansion(command):
    options = Options("box", parse_values(f"user me\nproxycommand {command.replace('%', '%%')}\n"), {})
    assert options.proxy == command
