"""Moving attached terminals from one session to another."""

from collections.abc import Iterable

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model import Session

_MOVE = """
echo ok
tmx list-clients -F '#{session_name} #{client_name}' 2>/dev/null | while read -r session client; do
    case " $sources " in *" $session "*) tmx switch-client -c "$client" -t "$target" && echo "$client" ;; esac
done
"""


async def move_clients(engine: Engine, sources: Iterable[Session], session: str) -> int:
    """Shows `session` in the terminals attached to any of `sources` on its host. Returns how many."""
    agent = await find(engine, session)
    agent.require_live()
    reply = await agent.run(_MOVE, sources=" ".join(f"af-{each.id}" for each in sources))
    return len(reply.body.splitlines())
