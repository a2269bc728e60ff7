"""Completing the name of a folder, on any host."""

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine


async def folders(engine: Engine, host: str, typed: str) -> list[str]:
    """The folders whose names begin as `typed` does, written the same way and ending in `/`."""
    machine = engine.on_host(host).host
    await machine.connect()
    parent, slash, start = typed.rpartition("/")
    reply = await runner.query(
        machine, "machines/folders", parent=machine.absolute(parent + slash), start=start
    )
    return [parent + slash + name for name in reply.text.splitlines()]
