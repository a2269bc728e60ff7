"""Ports brought over from a host. On loopback the host's port is taken here too, so another is always chosen."""

import os
import re
import socket
import sys

import anyio
import pytest

from agentfactory.core.machines import services, tunnels
from agentfactory.core.model.errors import AfError
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import termination
from tests.support.remote import on_both_clients
from tests.support.rig import until

SERVER = """
import os, socket
server = socket.create_server(("127.0.0.1", 0))
print("port", server.getsockname()[1], "open", flush=True)
while True:
    with server.accept()[0] as client:
        client.sendall(client.makefile("rb").read()[::-1])
"""


async def exchange(port, data):
    async with await anyio.connect_tcp("127.0.0.1", port) as stream:
        await stream.send(data)
        await stream.send_eof()
        return b"".join([block async for block in stream])


async def serve(rig, prefix="", **options):
    (rig.work / "server.py").write_text(SERVER)
    session = await rig.open(f"{prefix} {sys.executable} -IS server.py; exit", **options)
    return session, int((await rig.shows(session, "open")).split()[1])


@on_both_clients
async def test_a_forward_carries_both_ways_and_outlasts_the_link(box, relay):
    _, port = await serve(box)
    data = os.urandom(3 << 20)
    async with tunnels.forward(box.engine, "box", port, 0) as made:
        assert await exchange(made.local_port, data) == data[::-1]
        relay.cut()
        await box.host_sessions.refresh()
        assert await exchange(made.local_port, b"abc") == b"cba"
    with pytest.raises(OSError):
        await exchange(made.local_port, b"abc")


@on_both_clients
async def test_a_port_with_nothing_behind_it_is_reported(box):
    complaints = []
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        async with (
            tunnels.forward(box.engine, "box", port, 0, failed=complaints.append) as made,
            await anyio.connect_tcp("127.0.0.1", made.local_port),
        ):
            await until(lambda: complaints)
    assert complaints[0].startswith(f"cannot connect to port {port} on box: ")


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "::1"])
async def test_a_port_that_localhost_already_leads_to_is_in_use(box, address):
    try:
        server = socket.create_server(
            (address, 0), family=socket.AF_INET6 if ":" in address else socket.AF_INET
        )
    except OSError:
        pytest.skip("needs IPv6")
    with server, pytest.raises(AfError, match="in use"):
        async with tunnels.forward(box.engine, "box", server.getsockname()[1]):
            pass


async def test_a_services_port_is_forwarded_for_as_long_as_it_runs(box):
    await serve(box)  # not a service
    service, port = await serve(box, "env -i", service=True)
    told = [[]]
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(overview.watch, box.engine, lambda: None)
        tasks.start_soon(services.forward_services, box.engine, told.append)
        [made] = await until(lambda: told[-1])
        assert (made.host, made.session, made.port) == ("box", service.id, port)
        assert await exchange(made.local_port, b"abc") == b"cba"
        await termination.kill(box.engine, service.id)
        await until(lambda: not told[-1])
        tasks.cancel_scope.cancel()


async def test_a_port_that_is_taken_here_gets_the_same_other_one_at_each_start(box):
    await serve(box, service=True)
    chosen = []
    for _ in range(2):
        told = []
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(overview.watch, box.engine, lambda: None)
            tasks.start_soon(services.forward_services, box.engine, told.extend)
            chosen.append((await until(told.copy))[0].local_port)
            tasks.cancel_scope.cancel()
    assert chosen[0] == chosen[1]


async def test_the_command(sandbox, box):
    _, port = await serve(box)
    assert "in use" in sandbox.af("forward", "box", port, code=1).stderr
    terminal = sandbox.terminal(f"trap : INT; af forward box 0:{port}")
    local_port = int(re.search(r"localhost:(\d+)", terminal.shows("Ctrl+C"))[1])
    assert await exchange(local_port, b"abc") == b"cba"
    terminal.press("C-c")
    assert "Traceback" not in terminal.shows("[ended 130]")
    sandbox.af("forward", "nowhere", 80, code=3)
    sandbox.af("forward", "local", 80, code=2)


@pytest.mark.parametrize("text", ["", "0", "65536", "a", "1:2:3", ":80", "80:", "-1", "٨٠", "9" * 5000])
def test_bad_ports_are_refused(text):
    with pytest.raises(ValueError, match="is not PORT"):
        tunnels.parse_ports(text)
