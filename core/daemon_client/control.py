"""Asking the background process what it is doing, and stopping it."""

import contextlib
from typing import Literal

import anyio

from agentfactory.core.config.settings import Settings
from agentfactory.core.daemon_client import requests, starter
from agentfactory.core.model.errors import SetupError
from agentfactory.core.text.display import counted

_TIME_TO_LEAVE = 5.0


async def describe(settings: Settings) -> str:
    """One line for a person. It starts nothing."""
    found = await requests.ask_if_running(starter.address_of(settings), "describe")
    if not found:
        return "not running; it starts when it is needed"
    pid, hosts, turns = found
    doing = [f"logged in to {', '.join(hosts)}"] * bool(hosts) + [
        f"delivering {counted(turns, 'turn')}"
    ] * bool(turns)
    return f"process {pid}, {' and '.join(doing) or 'with no login'}; its log is {starter.log_path(settings)}"


async def stop(settings: Settings) -> bool:
    """Ends this fleet's background process, and with it the logins. False if none was running. Agents go on."""
    running = [
        each
        for each in starter.address_of(settings).of_all_installations()
        if starter.running_pid(each) is not None
    ]
    for address in running:
        pid = starter.running_pid(address)
        await requests.ask_if_running(address, "stop")
        with anyio.move_on_after(_TIME_TO_LEAVE) as patience:
            while (now := starter.running_pid(address)) is not None and (now == pid or not pid):
                await anyio.sleep(0.02)
        if patience.cancelled_caught:
            starter.abandon(address)
    return bool(running)


async def start(settings: Settings, task: Literal["deliver", "watch", ""]) -> None:
    """Has it look for turns to deliver, or for attached terminals to alert. A new one does both by itself.

    The caller's own work has been done or does not need it, so a failure is left for `af doctor` to report.
    """
    address = starter.address_of(settings)
    with contextlib.suppress(SetupError):
        if task and starter.running_pid(address):
            await requests.ask_if_running(address, task)
        starter.start(settings, address)
