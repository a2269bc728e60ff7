"""Forwarding the ports that remote service sessions listen on."""

import contextlib
import time
import zlib
from collections.abc import AsyncGenerator, Callable

import anyio
from msgspec.structs import replace

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.machines.readings import Forward
from agentfactory.core.machines.tunnels import forward
from agentfactory.core.model.errors import AfError

# How often a service is asked for its ports: while it is new or printing, and otherwise.
_SOON, _SELDOM = 2.0, 15.0
_NEW_FOR = 30.0
_MOST_PORTS = 16  # of one service; a training job can listen on hundreds
_SPARE_PORTS = range(20000, 30000)  # below those that systems hand out by themselves


def _local_ports(host: str, port: int) -> list[int]:
    """The ports to try here. The second is the same at every start, so that a browser's tab goes on working."""
    spare = _SPARE_PORTS[zlib.crc32(f"{host}:{port}".encode()) % len(_SPARE_PORTS)]
    return [port, *range(spare, spare + 4), 0]


async def _service_ports(host_sessions: HostSessions, ids: list[str]) -> set[tuple[str, int]]:
    sessions = " ".join(f"{each}:{host_sessions.records[each].state.process.pgid}" for each in ids)
    lines = (await runner.query(host_sessions.host, "machines/ports", sessions=sessions)).text.splitlines()
    found = {(session, int(port)) for session, port in map(str.split, lines)}
    return {pair for each in ids for pair in sorted(pair for pair in found if pair[0] == each)[:_MOST_PORTS]}


async def _ports_as_they_change(host_sessions: HostSessions) -> AsyncGenerator[set[tuple[str, int]], None]:
    asked_at = 0.0
    seen: dict[str, int] = {}
    while True:
        states = {
            each: host_sessions.records[each].state
            for each in host_sessions.live_ids()
            if host_sessions.records[each].recipe.spec.service
        }
        offsets = {each: state.output.offset for each, state in states.items()}
        young = any(time.time() - state.process.started_at < _NEW_FOR for state in states.values())
        pause = _SOON if young or offsets != seen else _SELDOM
        due = offsets.keys() != seen.keys() or time.monotonic() - asked_at >= pause
        if due and not host_sessions.problem:
            asked_at, seen = time.monotonic(), offsets
            with contextlib.suppress(AfError):
                yield await _service_ports(host_sessions, list(states)) if states else set()
        await anyio.sleep(0.5)


async def forward_services(engine: Engine, changed: Callable[[list[Forward]], object]) -> None:
    """Forwards the ports of every remote service session until cancelled, each to the same port here if that is free.

    It goes by what `overview.watch` finds, so run it beside that. `changed` gets all the present forwards.
    """
    present: list[Forward] = []

    async def hold(host: str, session: str, port: int, released: anyio.Event) -> None:
        for local_port in _local_ports(host, port):
            with contextlib.suppress(AfError):
                async with forward(engine, host, port, local_port) as made:
                    made = replace(made, session=session)
                    present.append(made)
                    changed(list(present))
                    try:
                        await released.wait()
                    finally:
                        present.remove(made)
                        if released.is_set() or host not in engine.by_host:
                            changed(list(present))
                    return
        released.set()

    async def follow(host_sessions: HostSessions) -> None:
        if not host_sessions.host.has_own_ports:
            return
        held: dict[tuple[str, int], anyio.Event] = {}
        async with (
            anyio.create_task_group() as tasks,
            contextlib.aclosing(_ports_as_they_change(host_sessions)) as changes,
        ):
            async for wanted in changes:
                for each in held.keys() - wanted:
                    held.pop(each).set()
                for each in sorted(wanted):
                    if each not in held or held[each].is_set():
                        held[each] = anyio.Event()
                        tasks.start_soon(hold, host_sessions.host.name, *each, held[each])

    await engine.follow_hosts(follow)
