"""Live panes: their frames as they change, their scrollback and their size."""

import time
from collections.abc import Callable, Collection
from typing import NoReturn

import anyio

from agentfactory.core.fleet import tmux
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.hosts.base import Probe
from agentfactory.core.model.pane import Pane

SMALLEST = (50, 15)  # below this agents cut off their own dialogs, so a view crops instead
_CPU_SHARE = 0.12
_SHORTEST_FRAME, _LONGEST_LONE_FRAME, _LONGEST_FRAME = 0.012, 0.03, 0.25


async def follow(
    host_sessions: HostSessions,
    ids: Collection[str],
    show: Callable[[str, Pane], object],
    hurried: Callable[[], bool] = bool,
) -> NoReturn:
    """Calls `show` with each pane now, and again whenever it has printed. One round trip serves them all.

    Panes that never rest are slowed to a share of a core, except while `hurried`.
    """
    host = host_sessions.host
    await host.connect()
    sizes = dict.fromkeys(ids, 0)
    attached: set[str] = set()
    script, wait = "".join(map(host_sessions.capture, ids)), 0.0
    began, spent = time.monotonic(), time.process_time()
    while True:
        probes = [
            Probe(
                host_sessions.log_path(each),
                size,
                cap=0,
                tmux=host_sessions.capture(each) if wait else "",
                urgent=True,
            )
            for each, size in sizes.items()
        ]
        found = await host.read(probes, script, wait=wait)
        for each in ids:
            if chunk := found.chunks.get(host_sessions.log_path(each)):
                sizes[each] = chunk.size
        for each, pane in tmux.parse_panes(host, found.tmux).items():
            if pane.screen is not None:
                (attached.add if pane.attached else attached.discard)(each)
                show(each, pane)
        # A client that detaches leaves no trace in the log.
        script, wait = "".join(map(host_sessions.capture, attached)), 1.0 if attached else 30.0
        owed = (time.process_time() - spent) / _CPU_SHARE - (time.monotonic() - began)
        began, spent = time.monotonic(), time.process_time()
        pause = 0 if hurried() else min(owed, _LONGEST_FRAME if len(ids) > 1 else _LONGEST_LONE_FRAME)
        await anyio.sleep(max(pause, _SHORTEST_FRAME))


async def scrollback(handle: SessionHandle) -> str:
    """All that tmux remembers of the pane, the screen included, with its colours."""
    host = handle.host
    found = await host.read([], handle.host_sessions.capture(handle.id, "-S -"))
    pane = tmux.parse_panes(host, found.tmux).get(handle.id)
    return (pane.screen or "") if pane else ""


async def fit(handle: SessionHandle, width: int, height: int) -> bool:
    """Sizes the pane, unless someone is attached or the size is too small to use. True if it changed."""
    if width < SMALLEST[0] or height < SMALLEST[1]:
        return False
    return (await handle.run("terminal/fit", width=width, height=height)).word == "resized"
