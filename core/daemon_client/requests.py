"""Making one request of the background process."""

import contextlib
import time
from typing import Any

import anyio

from agentfactory.core.config.settings import Settings
from agentfactory.core.daemon_client import starter
from agentfactory.core.daemon_client.address import Address, file_stamp, installation
from agentfactory.core.daemon_client.messages import Connection, Message, NotLoggedInError
from agentfactory.core.hosts.base import Requester
from agentfactory.core.hosts.ssh import errors
from agentfactory.core.model.errors import SetupError

# A process that says nothing for this long has been stopped. One that is starting gets longer.
SILENCE, _START_UP = 4.0, 30.0
_MOST_STARTS = 5
_KINDS: list[type[Exception]] = [
    SetupError,
    NotLoggedInError,
    errors.LinkError,
    *errors.LinkError.__subclasses__(),
]
_ERRORS = {each.__name__: each for each in _KINDS}


class DaemonLostError(errors.BrokenLinkError):
    def __str__(self) -> str:
        return "af's background process has ended; try again"


async def _hear(connection: Connection, address: Address) -> Message:
    stamp, began = file_stamp(address.socket), time.monotonic()
    while True:
        # If this process was suspended, the time has run out though the message is there.
        for seconds in (SILENCE, 0.5):
            with anyio.move_on_after(seconds):
                return await connection.receive()
        if starter.running_pid(address) != 0 or time.monotonic() - began > _START_UP:
            if file_stamp(address.socket) == stamp:
                starter.abandon(address)
            raise anyio.BrokenResourceError


async def send(address: Address, *request: object) -> Connection | None:
    """None if no process has taken the request up."""
    starter.require_private(address)
    try:
        connection = Connection(await anyio.connect_unix(address.socket))
    except OSError:
        return None
    try:
        await connection.send(*request)
        await _hear(connection, address)
    except BaseException as error:
        await anyio.aclose_forcefully(connection)
        if isinstance(error, anyio.BrokenResourceError):
            return None
        raise
    return connection


async def start_and_send(settings: Settings, address: Address, *request: object) -> Connection:
    """It sends again where a process was just leaving, so the request must be safe to repeat."""
    starts, deadline = 0, time.monotonic() + _START_UP
    while not (connection := await send(address, *request)):
        if not address.path.endswith(installation()):
            raise errors.RefusedError(
                "af has been upgraded since this one started; quit it and start it again"
            )
        if starts >= _MOST_STARTS or time.monotonic() > deadline:
            raise errors.RefusedError(
                f"af's background process does not start; see {starter.log_path(settings)}"
            )
        if starter.running_pid(address) is None:
            starter.start(settings, address)
            starts += 1
        else:
            await anyio.sleep(0.02)
    return connection


async def result(connection: Connection, address: Address, requester: Requester | None = None) -> Any:
    """Waits for the result, and meanwhile passes on what a login says and asks."""
    try:
        while True:
            match await _hear(connection, address):
                case ("result", value):
                    return value
                case ("error", kind, text):
                    raise _ERRORS[kind](text)
                case ("tell", line) if requester:
                    requester.tell(line)
                case ("ask", question, secret) if requester and requester.ask:
                    await connection.send("answer", await requester.ask(question, secret))
    except anyio.BrokenResourceError:
        raise DaemonLostError from None


async def ask_if_running(address: Address, *request: object) -> Any:
    """The result, or None if there is no process to give one."""
    if connection := await send(address, *request):
        with contextlib.suppress(DaemonLostError):
            async with connection:
                return await result(connection, address)
    return None
