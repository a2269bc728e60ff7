"""Each host's round trip, load, memory and GPUs."""

import re
from collections import Counter
from collections.abc import Callable

import anyio
import msgspec

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.machines.readings import Gpu, Readings
from agentfactory.core.model.errors import AfError
from agentfactory.core.text.display import one_line

_INTERVAL = 10.0  # nvidia-smi costs too much to run more often
_TIMEOUT = 10.0
_MIB = 1 << 20
_FIGURE = r"(?:(\d{1,15})|[^,\n]*), "  # or words, such as [N/A]


def _scaled(figure: str, unit: int = 1) -> int | None:
    return int(figure) * unit if figure else None


def parse(host: str, text: str) -> Readings:
    """What `readings.sh` printed. Anything else, such as a driver's complaint, is passed over."""

    def lines(pattern: str) -> list[tuple[str, ...]]:
        return [line.groups("") for line in re.finditer(f"(?am)^{pattern}$", text)]

    [(load,), *_] = lines(r"load (\d{1,9}\.\d+)") or [("",)]
    [(cores,), *_] = lines(r"cores (\d{1,9})") or [("",)]
    [(total, available), *_] = lines(r"memory (\d{1,15}) (\d{1,15})") or [("", "")]
    held: Counter[str] = Counter()
    for session, memory in lines(r"holder ([a-z0-9]{6}) \d+ (\d{1,15})"):
        held[session] += int(memory) * _MIB
    return Readings(
        host=host,
        load=float(load) if load else None,
        cores=_scaled(cores),
        memory_used=max(int(total) - int(available), 0) * 1024 if total else None,
        memory_total=_scaled(total, 1024),
        gpus=tuple(
            Gpu(
                index=int(index),
                name=one_line(name),
                use=_scaled(use),
                memory_used=_scaled(used, _MIB),
                memory_total=_scaled(size, _MIB),
            )
            for index, use, used, size, name in lines(rf"gpu (\d{{1,9}}), {_FIGURE * 3}(.*)")
        ),
        gpu_memory=dict(held),
    )


async def _take(host_sessions: HostSessions) -> Readings:
    host, round_trip = host_sessions.host, None
    found = Readings(host=host.name, problem=f"{host.name} took too long to give its readings")
    try:
        await host.connect()
        with anyio.move_on_after(_TIMEOUT):
            reply = await runner.query(host, "machines/readings")
            round_trip = await host.round_trip()
            found = parse(host.name, reply.text)
    except AfError as error:
        found = Readings(host=host.name, problem=str(error))
    return msgspec.structs.replace(found, destination=host.destination, round_trip=round_trip)


async def readings(engine: Engine, host: str | None = None) -> list[Readings]:
    """Of one host, which may be `local`, or of every remote one. One that does not answer has a `problem`."""
    by_host = [engine.on_host(name) for name in ([host] if host else engine.settings.hosts)]
    return await gather(_take, by_host, limit=100)


async def watch_readings(engine: Engine, changed: Callable[[dict[str, Readings]], object]) -> None:
    """Polls every host slowly, this machine included, until cancelled. `changed` gets the latest of each, by name."""
    latest: dict[HostSessions, Readings] = {}

    def tell() -> None:
        changed(
            {
                name: latest[host_sessions]
                for name, host_sessions in engine.by_host.items()
                if host_sessions in latest
            }
        )

    async def follow(host_sessions: HostSessions) -> None:
        try:
            while True:
                # Reconnecting is for whoever watches the sessions, and has its own back-off.
                problem = host_sessions.problem
                latest[host_sessions] = (
                    Readings(host=host_sessions.host.name, problem=problem)
                    if problem
                    else await _take(host_sessions)
                )
                tell()
                with anyio.move_on_after(_INTERVAL):
                    while host_sessions.problem == problem:
                        await anyio.sleep(1)
        finally:
            if host_sessions not in engine.by_host.values():
                latest.pop(host_sessions, None)
                tell()

    await engine.follow_hosts(follow)
