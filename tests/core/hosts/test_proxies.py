"""What proxies and banners say, and what they ask."""

import anyio
import pytest

from agentfactory.core.hosts.ssh import dialogue, login
from tests.support.logins import Person, proxy, reaches, refusal
from tests.support.remote import needs_openssh, new_key, on_both_clients
from tests.support.rig import until
from tests.support.sandbox import is_running

pytestmark = [needs_openssh, on_both_clients]


async def test_a_proxy_that_waits_for_a_browser_is_heard_meanwhile(sandbox, remote, rig_on, monkeypatch):
    monkeypatch.setattr(login, "TIMEOUT", 3)
    says = r"printf '\033[1mOpen\033[0m\n\nhttps://login.invalid/a\a' >&2"
    remote.reach_by(
        remote.port, f"ProxyCommand {proxy(sandbox, f'{says}; until [ -e go ]; do sleep 0.02; done')} %h %p"
    )
    rig, told = await rig_on(remote), []
    rig.engine.tell = told.append
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(reaches, rig)
        await until(lambda: told == ["Open", "https://login.invalid/a"])
        (sandbox.work / "go").touch()
    assert remote.authentications == 1


async def test_a_proxys_last_words_are_the_cause_and_are_told_once(sandbox, remote, rig_on):
    remote.reach_by(remote.port, f"ProxyCommand {proxy(sandbox, 'echo Your token has expired >&2; exit 1')}")
    rig, told = await rig_on(remote), []
    rig.engine.tell = told.append
    for _ in range(2):
        assert (await refusal(rig)).startswith("cannot reach box: Your token has expired; ")
    assert told == ["Your token has expired"]


async def test_a_sign_in_that_nobody_finishes_is_not_begun_again(sandbox, remote, rig_on, monkeypatch):
    def give_up(line):
        scopes[-1].deadline = 0

    scopes, allow = [], dialogue.Dialogue.allow
    monkeypatch.setattr(
        dialogue.Dialogue, "allow", lambda self, by: (scopes.append(self._scope), allow(self, by))
    )
    waits = "echo $$ >>starts; echo https://login.invalid >&2; exec sleep 100"
    remote.reach_by(remote.port, f"ProxyCommand {proxy(sandbox, waits)}")
    rig = await rig_on(remote)
    rig.engine.tell = give_up
    for _ in range(2):
        assert "not finished in time (https://login.invalid)" in await refusal(rig)
    [pid] = (sandbox.work / "starts").read_text().split()
    await until(lambda: not is_running(pid))


async def test_a_banner_is_told_at_a_login_only(sandbox, add_remote, rig_on):
    (sandbox.root / "banner").write_text("Authorised use only\n")
    rig, told = await rig_on(add_remote(sshd_options=[f"Banner {sandbox.root}/banner"])), []
    rig.engine.tell = told.append
    assert await reaches(rig) and await reaches(rig)
    assert told == ["Authorised use only"]


@pytest.mark.parametrize("way", ["ProxyJump gate", "ProxyCommand ssh -F {config} -W %h:%p gate"])
async def test_a_gate_that_wants_a_second_factor(add_remote, rig_on, way):
    gate, box = add_remote("gate"), add_remote("box")
    gate.want_second_factor()
    box.reach_by(box.port, way.format(config=gate.ssh_config))
    box.ssh_config.write_text(box.ssh_config.read_text() + gate.ssh_config.read_text())
    rig = await rig_on(box)
    for _ in range(2):
        assert "use af in a terminal" in await refusal(rig)
    before = gate.challenges
    assert await reaches(await rig_on(box, Person("123456")))
    assert before <= 1 and gate.challenges == before + 1


async def test_a_new_host_behind_such_a_gate_costs_one_code(add_remote, rig_on):
    gate, box = add_remote("gate"), add_remote("box")
    gate.want_second_factor()
    box.reach_by(box.port, f"ProxyCommand ssh -F {gate.ssh_config} -W %h:%p gate")
    box.known_hosts.unlink()
    assert await reaches(await rig_on(box, Person("123456", "yes")))
    assert gate.challenges == 1


async def test_a_hosts_word_that_it_has_sent_a_push_is_told(sandbox, remote, rig_on):
    remote.want_second_factor("Pushed to your phone")
    rig, told = await rig_on(remote, Person("123456")), []
    rig.engine.tell = told.append
    assert await reaches(rig)
    assert told == ["Pushed to your phone"]


async def test_a_gate_that_refuses_is_not_tried_over_and_over(add_remote, rig_on):
    gate, box = add_remote("gate"), add_remote("box")
    new_key(gate.identity)
    box.reach_by(box.port, f"ProxyCommand ssh -F {gate.ssh_config} -W %h:%p gate")
    rig = await rig_on(box)
    for _ in range(2):
        assert "Permission denied" in await refusal(rig)
    assert len(gate._servers) == 1


async def test_a_gates_changed_key_is_refused_whatever_the_config_says(add_remote, rig_on):
    gate, box = add_remote("gate"), add_remote("box")
    gate.host_key = new_key(gate.root / "former_key")
    gate.reach_by(gate.port, "StrictHostKeyChecking no")
    box.reach_by(box.port, "ProxyJump gate")
    box.ssh_config.write_text(box.ssh_config.read_text() + gate.ssh_config.read_text())
    rig = await rig_on(box)
    assert await refusal(rig) == await refusal(rig)
    assert (len(gate._servers), box.authentications) == (1, 0)
