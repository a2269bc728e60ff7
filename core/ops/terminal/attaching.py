"""Handing the user's terminal to a session."""

import os

from agentfactory.core.errors import AfError
from agentfactory.core.fleet import runner
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.text import one_line

# The redraw is put on record before the client resizes the pane, or it would count as output.
# tmux stops drawing while it shows a message, so the hint comes after the redraw, and briefly.
_ATTACH = """
/bin/sh "$dir/session.sh" resize
record seen
unset TMUX
while sleep 0.3 && kill -0 $$; do
    [ "$(tmx display -p -t "$target" '#{session_attached}')" != 0 ] || continue
    sleep 0.3
    tmx if -F -t "$target" '#{session_attached}' "display-message -d 1500 -t $target '$hint'"
    break
done >/dev/null 2>&1 &
exec "$tmux" -u -L "$socket" attach-session -t "=af-$id"
"""


def refuse_inside_session(engine: Engine, what: str) -> None:
    if engine.caller:
        raise AfError(f"{what} cannot run inside a session; detach first (C-b d), or use af peek and af send")


def detach_keys() -> str:
    """Inside the user's own tmux, the prefix has to get past that one first."""
    return "C-b C-b d" if os.environ.get("TMUX") else "C-b d"


def attach_script(agent: Agent) -> str:
    agent.require_live()
    return runner.compose(
        agent.site.host, _ATTACH, id=agent.id, hint=f" {detach_keys()} detaches and leaves it running"
    )


async def attach(engine: Engine, session: str) -> int:
    """Returns tmux's exit code once the user has detached."""
    refuse_inside_session(engine, "attach")
    agent = await find(engine, session)
    return await agent.site.host.terminal(attach_script(agent))


_SHELL = """
cd "$folder" || { printf 'Press Enter to go back. '; read -r _; exit 1; }
printf '\\n%s\\n' "$greeting"
exec "${SHELL:-/bin/sh}"
"""


async def shell(agent: Agent) -> int:
    """The user's shell on their terminal, in the session's folder and on its host."""
    host, folder = agent.site.host, agent.session.work_dir
    await host.connect()
    greeting = one_line(f"{agent.session.address} works in {folder}. Exit this shell to go back.", 1000)
    return await host.terminal(runner.compose(host, _SHELL, folder=folder, greeting=greeting))
