"""The versions of the agents that a host has."""

import re

from msgspec import Struct

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.harness.catalog import Catalog, builtin_names
from agentfactory.core.hosts.base import Host
from agentfactory.core.machines.programs import installed_agents

PATIENCE = 10.0
_ANSWER = re.compile(r"(?m)^(\d+) .*?(\d+(?:\.\d+)+(?:[-+][\w.-]*\w)?)")


class InstalledAgent(Struct, frozen=True):
    harness: str
    program: str
    version: str | None  # None if it was not asked, or did not say
    tested: str | None  # the version that the harness was last tested with

    @property
    def label(self) -> str:
        if not self.tested:
            return f"{self.program} {self.version or ''}".rstrip()
        beside = "as tested" if self.version == self.tested else f"tested with {self.tested}"
        return f"{self.program} {self.version or 'of unknown version'} ({beside})"


def _takes_version_flag(catalog: Catalog, name: str, program: str) -> bool:
    """Any other program might take `--version` for a prompt, or pass over it and set to work."""
    harness = catalog.get(name)
    return program == harness.binary and (bool(harness.tested) or name in builtin_names())


async def _ask(host: Host, programs: list[str]) -> dict[str, str]:
    if not programs:
        return {}
    reply = await runner.query(
        host,
        "machines/versions",
        programs="\n".join(programs),
        patience=PATIENCE,
        print_environment=host.environment(),
    )
    return {programs[int(number)]: version for number, version in _ANSWER.findall(reply.text)}


async def agent_versions(engine: Engine, host: str | None = None) -> list[InstalledAgent]:
    catalog, found = engine.catalog, await installed_agents(engine, host)
    asked = {name: program for name, program in found.items() if _takes_version_flag(catalog, name, program)}
    versions = await _ask(engine.on_host(host).host, sorted(set(asked.values())))
    return [
        InstalledAgent(
            name, program, versions.get(program) if name in asked else None, catalog.get(name).tested or None
        )
        for name, program in found.items()
    ]
