"""Runs one command from a shell: real streams in, an exit code out."""

import gc
import os
import sys

import anyio

from agentfactory.app.cli import output
from agentfactory.app.cli.command import Call, Command, warning_line
from agentfactory.app.cli.parser import parse
from agentfactory.core.config.loader import config_path, load_settings
from agentfactory.core.daemon_client import repeats
from agentfactory.core.daemon_client.address import file_stamp
from agentfactory.core.daemon_client.client import DaemonClient, digest
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import AfError, UsageError, sole_error
from agentfactory.core.store.database import has_room
from agentfactory.core.turns.pending import start_background_if_needed


def _warn(message: str) -> None:
    output.write(warning_line(message), 2)


def _read_input(limit: int) -> str:
    data = sys.stdin.buffer.read(limit + 2)
    if len(data) > limit + 1:
        raise UsageError(f"standard input is over {limit >> 20} MiB; put it in a file and name that")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise UsageError(f"standard input is not UTF-8 (at byte {error.start}); convert it first") from None


async def _ask(question: str, secret: bool) -> str | None:
    import getpass

    def prompt() -> str:
        if secret:
            return getpass.getpass(f"{question} ")
        os.write(2, f"{question} ".encode())
        return input()

    try:
        return await anyio.to_thread.run_sync(prompt, abandon_on_cancel=True)
    except EOFError:
        return None


async def _run(command: Command, call: Call, words: list[str]) -> int:
    if not command.needs_engine:
        gc.enable()
        return await command.run(call) or 0
    config_stamp = file_stamp(config_path())
    settings, warnings = load_settings(socket=call.args.socket, data_dir=call.args.data_dir)
    for warning in warnings:
        _warn(f"warning: {warning}")
    in_memory = command.frees_room and not has_room(settings.data_dir)
    background = DaemonClient(settings)
    async with Engine(
        settings,
        caller=Caller.of(os.environ),
        prompter=call.prompter,
        in_memory=in_memory,
        background=background,
    ) as call.engine:
        call.engine.tell = _warn
        gc.freeze()
        gc.enable()
        await start_background_if_needed(settings)
        code = await command.run(call) or 0
        # The command may have killed a process that was waiting to deliver a turn.
        await start_background_if_needed(settings)
        if command.only_lists and settings.hosts and not warnings:
            repeats.remember(words, background.address.socket, digest(settings), config_path(), config_stamp)
        return code


def run(words: list[str]) -> int:
    try:
        if any("\udc80" <= char <= "\udcff" for word in words if not word.isascii() for char in word):
            raise UsageError("an argument is not valid UTF-8; convert it first")
        if words[:1] == ["__complete"]:
            from agentfactory.app.cli.completion import complete_for_shell

            output.write(anyio.run(complete_for_shell, words[1:]).encode())
            return 0
        command, args = parse(words or ["dashboard" if os.isatty(1) and os.isatty(0) else "help"])
        colour, width = output.style()
        prompter = _ask if os.isatty(0) and os.isatty(2) else None
        call = Call(
            args, output.write, _warn, colour=colour, width=width, read_input=_read_input, prompter=prompter
        )
        return anyio.run(_run, command, call, words)
    except Exception as raised:
        error = sole_error(raised)
        if isinstance(error, BrokenPipeError):
            return 0
        if isinstance(error, AfError):
            _warn(str(error))
            return error.exit_code
        if os.environ.get("AF_DEBUG"):
            raise
        _warn(f"unexpected {type(error).__name__}: {error}; run again with AF_DEBUG=1 for the details")
        return 1
