"""Which agents' programs a host has."""

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.site import Site


async def on_path(site: Site, binaries: list[str]) -> set[str]:
    """Which of these a session's PATH would find."""
    await site.host.connect()
    reply = await runner.query(
        site.host, "hosts/programs", programs="\n".join(binaries), print_environment=site.host.environment()
    )
    return set(reply.text.splitlines())


async def installed_agents(engine: Engine, host: str | None = None) -> dict[str, str]:
    """The harnesses whose programs are on PATH, each with its program."""
    binaries = {name: binary for name in engine.catalog.names() if (binary := engine.catalog.binary(name))}
    found = await on_path(engine.site(host), list(binaries.values()))
    return {name: binary for name, binary in binaries.items() if binary in found}
