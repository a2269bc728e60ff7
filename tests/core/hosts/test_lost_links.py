"""Links that stall and break."""

import contextlib

import anyio
import pytest

from agentfactory.core.hosts.ssh import direct, host, login
from agentfactory.core.input import delivery
from agentfactory.core.logs import log_text
from agentfactory.core.model.errors import UnreachableError
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import creation
from tests.support.remote import on_both_clients
from tests.support.rig import until


@contextlib.asynccontextmanager
async def watching(engine):
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(overview.watch, engine, lambda: None)
        yield lambda session: next(
            (each for each in overview.known_sessions(engine, all=True) if each.id == session.id), None
        )
        tasks.cancel_scope.cancel()


@contextlib.asynccontextmanager
async def cut_before_the_reply(relay, monkeypatch, host_sessions, marker, acted):
    """Loses the reply to the script that holds `marker`, once `acted` shows that the host has run it."""
    run, muted = host_sessions.host._change, anyio.Event()

    async def mute_and_run(change):
        if marker in change.script and not muted.is_set():
            relay.stall(requests=False)
            muted.set()
        return await run(change)

    async def cut():
        await muted.wait()
        await until(acted)
        relay.cut()

    monkeypatch.setattr(host_sessions.host, "_change", mute_and_run)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(cut)
        yield
        assert muted.is_set()


@on_both_clients
async def test_an_open_whose_reply_is_lost_happens_once(box, relay, monkeypatch):
    starts = box.work / "starts"
    async with cut_before_the_reply(relay, monkeypatch, box.host_sessions, "new-session", starts.exists):
        session = await box.open("echo started >>starts; exec cat", name="one")
    assert [(each.id, each.name) for each in await overview.status(box.engine, all=True)] == [
        (session.id, "one")
    ]
    assert starts.read_text() == "started\n"
    assert box.remote.authentications == 2


async def test_a_send_whose_reply_is_lost_happens_once(box, relay, monkeypatch):
    agent = await box.standin()
    async with cut_before_the_reply(
        relay, monkeypatch, box.host_sessions, "paste-buffer", lambda: box.received(agent)
    ):
        assert (await delivery.send(box.engine, agent.id, "hello")).confirmed
    await box.becomes(agent, "awaiting-input", "turn-ended")
    assert box.received(agent) == ["hello"]


@on_both_clients
async def test_a_script_outlives_its_link_and_its_reply_is_still_had(box, relay):
    async def interfere():
        await until((box.work / "runs").exists)
        relay.cut()
        await until(lambda: box.remote.authentications == 2)
        (box.work / "go").touch()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(interfere)
        outcome = await box.host_sessions.host.run(
            f"cd {box.work}; echo ran >>runs; until [ -e go ]; do sleep 0.02; done; seq 40000; echo oh >&2; exit 3"
        )
    assert (outcome.code, len(outcome.stdout.split()), outcome.stderr) == (3, 40000, "oh")
    assert (box.work / "runs").read_text() == "ran\n"


@on_both_clients
async def test_a_request_that_was_lost_is_made_again(box, relay):
    await box.host_sessions.host.connect()
    relay.stall()
    before = relay.bytes
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(box.host_sessions.host.run, f"echo ran >>{box.work}/runs")
        await until(lambda: relay.bytes > before)
        relay.cut()
    assert (box.work / "runs").read_text() == "ran\n"


async def test_a_change_that_cannot_be_confirmed_says_so(box, relay, monkeypatch):
    monkeypatch.setattr(host, "_RECOVERY", 0.3)

    async def cut():
        await until((box.work / "ran").exists)
        relay.cut(refuse=True)

    await box.host_sessions.host.connect()
    relay.stall(requests=False)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(cut)
        with pytest.raises(UnreachableError, match="may or may not have been done"):
            await box.host_sessions.host.run(f"touch {box.work}/ran")


async def test_receipts_are_cleared_away(box):
    for _ in range(3):
        await box.host_sessions.host.run("echo secret")
    await until(lambda: not list((box.data / "receipts").iterdir()))


async def test_a_script_runs_where_no_receipt_can_be_written(box):
    box.data.write_text("in the way")
    assert (await box.host_sessions.host.run("echo ran")).stdout == b"ran\n"


async def test_what_happened_while_the_link_was_down_is_seen_afterwards(box, relay):
    signaller = await box.open(
        'until [ -e go ]; do sleep 0.02; done; af signal "$AF_SESSION_ID" done; touch said; cat'
    )
    quitter = await box.open("until [ -e said ]; do sleep 0.02; done; exit 7")
    async with watching(box.engine) as seen:
        relay.cut(refuse=True)
        await until(lambda: seen(quitter).stale)
        (box.work / "go").touch()
        await until(lambda: f"af-{quitter.id}" not in box.tmux("list-sessions"))
        assert seen(quitter).live
        relay.resume()
        await until(lambda: (seen(signaller).label, seen(quitter).label) == ("done", "exited(7)"))
        assert not seen(signaller).stale


@on_both_clients
async def test_a_hung_host_goes_stale_holds_up_no_other_and_comes_back(
    add_remote, remote, relay, rig_on, monkeypatch
):
    assert direct._LONGEST_SILENCE + login.TIMEOUT < 10
    monkeypatch.setattr(direct, "_LONGEST_SILENCE", 0.2)
    monkeypatch.setattr(login, "TIMEOUT", 2.5)
    add_remote("other")
    box = await rig_on(remote)
    hung = await box.open("cat")
    async with watching(box.engine) as seen:
        relay.stall()
        other = await creation.open(box.engine, cmd='af signal "$AF_SESSION_ID" done; cat', host="other")
        await until(lambda: seen(other).status == "done" and seen(hung).stale)
        assert seen(hung).live and not seen(other).stale
        assert box.host_sessions.problem.startswith("cannot reach box: it does not answer; ")
        relay.resume()
        await until(lambda: not seen(hung).stale)


def test_status_warns_of_an_unreachable_host_and_succeeds(sandbox, relay):
    far, near = sandbox.open("cat", "--host", "box", "--name", "far"), sandbox.open("cat")
    relay.cut(refuse=True)
    assert sandbox.af("status").stderr.startswith("af: warning: cannot reach box: ")
    listed = {each["id"]: (each["host"], each["stale"], each["ended_at"]) for each in sandbox.json("status")}
    assert listed == {far: ("box", True, None), near: ("local", False, None)}
    assert sandbox.json("status", "box:far")["stale"]
    assert sandbox.af("send", "far", "hello", code=4).stderr.startswith("af: cannot reach box: ")
    assert not sandbox.af("send", near, "hello").stderr


async def test_a_follower_of_a_log_outlasts_an_outage(box, relay):
    session, followed = await box.open("echo before; read go; echo during"), bytearray()

    async def follow():
        async for block in log_text.stream_logs(box.engine, session.id, follow=True):
            followed.extend(block)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(follow)
        await until(lambda: b"before" in followed)
        relay.cut(refuse=True)
        await until(lambda: relay.refused > 1)
        box.tmux("send-keys", "-t", f"=af-{session.id}:", "Enter")
        relay.resume()
    assert followed == b"before\n\nduring\n"
