"""Which agents' programs a host has."""

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.host_sessions import HostSessions


async def on_path(host_sessions: HostSessions, binaries: list[str]) -> set[str]:
    """Which of these a session's PATH would find."""
    await host_sessions.host.connect()
    reply = await runner.query(
        host_sessions.host,
        "machines/programs",
        programs="\n".join(binaries),
        print_environment=host_sessions.host.environment(),
    )
    return set(reply.text.splitlines())


async def installed_agents(engine: Engine, host: str | None = None) -> dict[str, str]:
    """The harnesses whose programs are on PATH, each with its program."""
    binaries = {name: binary for name in engine.catalog.names() if (binary := engine.catalog.binary(name))}
    found = await on_path(engine.on_host(host), list(binaries.values()))
    return {name: binary for name, binary in binaries.items() if binary in found}
