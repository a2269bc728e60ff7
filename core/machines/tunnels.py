"""Bringing a host's ports to this machine's loopback."""

import contextlib
import errno
import re
import socket
from collections.abc import AsyncIterator, Callable

import anyio
from anyio.abc import ByteStream, Listener, SocketAttribute, SocketStream

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.tasks import task_group
from agentfactory.core.hosts.base import Host
from agentfactory.core.machines.readings import Forward
from agentfactory.core.model.errors import AfError, UsageError, sole_error


def parse_ports(text: str) -> tuple[int, int]:
    """`[LOCAL_PORT:]PORT` as the local port and the host's. A local port of 0 is any free one."""
    local, colon, remote = text.rpartition(":")
    words = (local if colon else remote, remote)
    if not (all(re.fullmatch(r"[0-9]{1,5}", word) and int(word) < 65536 for word in words) and int(remote)):
        raise ValueError(f"{text!r} is not PORT or LOCAL_PORT:PORT, with ports from 1 to 65535")
    return int(words[0]), int(remote)


async def _copy(source: ByteStream, sink: ByteStream) -> None:
    async for data in source:
        await sink.send(data)
    await sink.send_eof()


async def _carry(client: ByteStream, host: Host, port: int, failed: Callable[[str], object]) -> None:
    try:
        async with client, await host.dial(port) as server, anyio.create_task_group() as tasks:
            tasks.start_soon(_copy, client, server)
            tasks.start_soon(_copy, server, client)
    except* AfError as group:
        failed(str(sole_error(group)))
    except* (OSError, anyio.BrokenResourceError, anyio.ClosedResourceError):
        pass


def _require_free(port: int) -> None:
    """A Mac lets 127.0.0.1 be bound beside a server on all addresses, whose clients we would then take.

    A server on ::1 would take ours, on any system, since `localhost` means that first.
    """
    for family, address in (socket.AF_INET, "0.0.0.0"), (socket.AF_INET6, "::"), (socket.AF_INET6, "::1"):
        try:
            with socket.socket(family) as trial:
                trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                trial.bind((address, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:  # any other is a machine with no IPv6
                raise


async def _listen(port: int) -> Listener[SocketStream]:
    try:
        _require_free(port)
        return await anyio.create_tcp_listener(local_host="127.0.0.1", local_port=port)
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else (error.strerror or str(error)).lower()
        raise AfError(
            f"cannot listen on port {port} here: {cause}; give another, as LOCAL_PORT:PORT"
        ) from None


@contextlib.asynccontextmanager
async def forward(
    engine: Engine,
    host: str,
    port: int,
    local_port: int | None = None,
    *,
    failed: Callable[[str], object] = lambda _: None,
) -> AsyncIterator[Forward]:
    """Forwards while the block runs, across lost links. `failed` hears why a connection could not be carried."""
    remote = engine.on_host(host).host
    if not remote.has_own_ports:
        raise UsageError("this machine's ports are here already; name a host from af host list")
    await remote.connect()
    listener = await _listen(port if local_port is None else local_port)
    async with listener, task_group() as tasks:
        tasks.start_soon(listener.serve, lambda client: _carry(client, remote, port, failed))
        yield Forward(host=host, port=port, local_port=listener.extra(SocketAttribute.local_port))
        tasks.cancel_scope.cancel()
