"""The background process as a program. `core/daemon_client/starter.py` starts it.

Its standard input is the socket to listen on, its standard output is its lock, and its standard error is its log.
"""

import logging
import os
import sys

import anyio
from anyio.abc import SocketListener

from agentfactory.app.cli.command import Call, warning_line
from agentfactory.app.cli.parser import parse
from agentfactory.core.daemon.process import BackgroundProcess
from agentfactory.core.daemon_client.address import Address
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import AfError


async def _run_command(
    engine: Engine, words: list[str], colour: bool, width: int | None
) -> tuple[bytes, bytes] | None:
    """A command that fails is left to its own process, which reports that."""
    output, warnings = bytearray(), list[str]()
    try:
        command, args = parse(words)
        call = Call(args, output.extend, warnings.append, colour=colour, width=width)
        call.engine = engine
        if command.only_lists and not await command.run(call):
            return bytes(output), b"".join(map(warning_line, warnings))
    except AfError:
        pass
    return None


async def _main(path: str, data_dir: str, socket: str) -> None:
    # The copies are not inherited, so no child can outlive the process with its lock or its socket.
    listener, lock = os.dup(0), os.dup(1)
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    process = BackgroundProcess(Address(path), data_dir, socket, _run_command)
    os.pwrite(lock, b"%d" % os.getpid(), 0)
    await process.run(await SocketListener.from_socket(listener))


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("agentfactory").setLevel(logging.INFO)
    anyio.run(_main, sys.argv[1], sys.argv[2], sys.argv[3])
    os._exit(0)  # a thread may still be waiting for a file to change
