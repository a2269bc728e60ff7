"""Completing the name of a folder, on any host."""

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine

_LIST = """
echo ok
cd "$parent" 2>/dev/null || exit 0
for each in "$start"*/; do [ ! -d "$each" ] || printf '%s\\n' "$each"; done | head -n 500
"""


async def folders(engine: Engine, host: str, typed: str) -> list[str]:
    """The folders whose names begin as `typed` does, written the same way and ending in `/`."""
    machine = engine.site(host).host
    await machine.connect()
    parent, slash, start = typed.rpartition("/")
    reply = await runner.query(machine, _LIST, parent=machine.absolute(parent + slash), start=start)
    return [parent + slash + name for name in reply.body.decode(errors="replace").splitlines()]
