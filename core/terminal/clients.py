"""The terminals that are attached to sessions: moving them, and showing them a line."""

import re
from collections.abc import Iterable

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.model.session import Session
from agentfactory.core.text.display import one_line


async def move_clients(engine: Engine, sources: Iterable[Session], session: str) -> int:
    """Shows `session` in the terminals attached to any of `sources` on its host. Returns how many."""
    handle = await find(engine, session)
    handle.require_live()
    reply = await handle.run("terminal/move", sources=" ".join(f"af-{each.id}" for each in sources))
    return len(reply.body.splitlines())


async def tell_attached(host_sessions: HostSessions, message: str, *, about: str, bell: bool) -> None:
    """Shows a line to everyone who is attached to one of this host's sessions, other than `about`."""
    text = re.sub(r"[#%]", r"\g<0>\g<0>", f" {one_line(message)} ")
    await runner.run(host_sessions.host, "terminal/tell", message=text, about=about, bell=bell)
