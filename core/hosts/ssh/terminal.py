"""Relays the user's terminal to a program on a host."""

import contextlib
import os
import select
import termios
import tty

import anyio

from agentfactory.core.hosts.ssh.errors import BrokenLinkError
from agentfactory.core.hosts.ssh.transport import TerminalChannel, Transport

_BLOCK = 65536
# tmux refuses a terminal that the host has no description of.
_KNOWN_TERMINAL = 'infocmp "$TERM" >/dev/null 2>&1 || export TERM=xterm-256color\n'
# What tmux would have undone: mouse, focus and paste reports, extended keys, the cursor and the alternate screen.
_RESET = b"\x1b[?1000;1002;1003;1004;1006;2004l\x1b[>4m\x1b[?1l\x1b>\x1b[0m\x1b[r\x1b[?25h\x1b[?1049l"


def _show(data: bytes) -> None:
    while data:
        select.select([], [1], [])
        data = data[os.write(1, data) :]


def _has_keys() -> bool:
    return bool(select.select([0], [], [], 0.1)[0])


async def _pass_keys(stream: TerminalChannel) -> None:
    with contextlib.suppress(OSError, anyio.BrokenResourceError):
        while True:
            # On a Mac the event loop waits with kqueue, which refuses /dev/tty. The thread only waits, so one that
            # is abandoned takes no key.
            if not await anyio.to_thread.run_sync(_has_keys, abandon_on_cancel=True):
                continue
            if not (keys := os.read(0, _BLOCK)):
                break
            await stream.send(keys)
    await stream.aclose()


async def _pass_sizes(channel: TerminalChannel, size: os.terminal_size) -> None:
    # Polled, because SIGWINCH has one handler and the workspace may be holding it.
    with contextlib.suppress(OSError, anyio.BrokenResourceError, anyio.ClosedResourceError):
        while True:
            await anyio.sleep(0.05)
            if size != (size := os.get_terminal_size(1)):
                await channel.resize(*size)


async def relay_terminal(transport: Transport, script: str) -> int:
    size, modes, code = os.get_terminal_size(1), termios.tcgetattr(0), None
    kind = os.environ.get("TERM") or "xterm-256color"
    async with transport.terminal(_KNOWN_TERMINAL + script, kind, (size.columns, size.lines)) as channel:
        tty.setraw(0, termios.TCSANOW)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(_pass_keys, channel)
                tasks.start_soon(_pass_sizes, channel, size)
                with contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                    async for data in channel:
                        _show(data)
                code = await channel.exit_code()
                tasks.cancel_scope.cancel()
        finally:
            with contextlib.suppress(OSError, termios.error):
                if code is None:
                    _show(_RESET)
                termios.tcsetattr(0, termios.TCSADRAIN, modes)
    if code is None:
        raise BrokenLinkError("the connection was lost; the session goes on there")
    return code
