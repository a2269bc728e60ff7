"""Moving attached terminals from one session to another."""

import re
from collections.abc import Iterable

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.site import Site
from agentfactory.core.model import Session
from agentfactory.core.text import one_line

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


# Without -C, which came in 3.6, the pane stands still while the message shows. 3.2 has no -c.
_TELL = """
tmx list-clients -F '#{session_name} #{client_name}' 2>/dev/null | while read -r session client; do
    case $session in "af-$about") continue ;; af-??????) ;; *) continue ;; esac
    tmx display-message -C -d 5000 -c "$client" "$message" || tmx display-message -d 1500 -c "$client" "$message" ||
        tmx display-message -d 1500 -t "=$session:" "$message"
    [ -z "$bell" ] || printf '\\a' >"$client"
done >/dev/null 2>&1
reply ok
"""


async def tell_attached(site: Site, message: str, *, about: str, bell: bool) -> None:
    """Shows a line to everyone who is attached to one of this host's sessions, other than `about`."""
    text = re.sub(r"[#%]", r"\g<0>\g<0>", f" {one_line(message)} ")
    await runner.run(site.host, _TELL, message=text, about=about, bell=bell)
