"""Asking tmux about panes, and reading its answers."""

import os
import re
import sys

from agentfactory.core.errors import SetupError
from agentfactory.core.hosts.base import Host, Outcome, on_host
from agentfactory.core.model import LOCAL, Pane

# Random, so that nothing on an agent's screen can pass for the start of another pane.
_MARK = f"af{os.urandom(6).hex()}"
_FIELDS = (
    "#{session_name} #{pane_dead} #{pane_dead_status} #{pane_pid} #{session_attached} #{pane_width}"
    " #{pane_height} #{cursor_flag} #{cursor_x} #{cursor_y} #{alternate_on} #{history_size}"
    " #{?#{==:#{pane_title},#{host}},,#{pane_title}}"
)
_NOTHING_THERE = (
    r"can't find|no current|no sessions|no server running|server exited|lost server"
    r"|error connecting .*\((No such file|Connection refused)"
)

CENSUS = f"list-panes -a -F '{_MARK} - {_FIELDS}'\n"


def target(session_id: str) -> str:
    # Without the `=`, tmux would match any session whose name begins like this.
    return f"=af-{session_id}:"


def describe(session_id: str) -> str:
    return f"list-panes -t {target(session_id)} -F '{_MARK} - {_FIELDS}'\n"


def capture(session_id: str, options: str = "") -> str:
    """Describes the pane and prints its screen."""
    pane = target(session_id)
    return f"list-panes -t {pane} -F '{_MARK} + {_FIELDS}'\ncapture-pane -p -e -N {options} -t {pane}\n"


def install_hint(host: Host) -> str:
    if host.name != LOCAL:
        return f"install tmux 3.2 or newer there, or set hosts.{host.name}.tmux to its path"
    from shutil import which

    managers = {"apt-get": "install", "dnf": "install", "pacman": "-S", "apk": "add", "zypper": "install"}
    lines = [f"sudo {manager} {verb} tmux" for manager, verb in managers.items() if which(manager)]
    line = "brew install tmux" if sys.platform == "darwin" or not lines else lines[0]
    return f"install tmux 3.2 or newer ({line}), or set AF_TMUX to its path"


def missing(host: Host) -> SetupError:
    where = on_host(host)
    return SetupError(f"cannot run {host.tmux}{where}; {install_hint(host)}")


def parse_panes(host: Host, outcome: Outcome | None) -> dict[str, Pane]:
    """af's panes by session id. A failure that does not mean "no such pane" is an error, never an absence."""
    if outcome is None:
        return {}
    _, *blocks = outcome.stdout.decode(errors="replace").split(f"{_MARK} ")
    if outcome.code in (126, 127):
        raise missing(host)
    if outcome.code and not blocks and not re.search(_NOTHING_THERE, outcome.stderr):
        cause = outcome.stderr.strip().partition("\n")[0] or f"exit code {outcome.code}"
        raise SetupError(
            f"tmux failed on socket {host.socket}: {cause}; af needs tmux 3.2 or newer, see af doctor"
        )
    panes = {}
    for block in blocks:
        head, _, screen = block.partition("\n")
        fields = head.split(" ", 13)
        if len(fields) < 14 or not re.fullmatch(r"af-[a-z0-9]{6}", fields[1]):
            continue
        kind, name, dead, code, pid, clients, width, height, shown, x, y, alternate, history, title = fields
        panes[name[3:]] = Pane(
            dead=dead == "1",
            exit_code=int(code) if code else None,
            pid=int(pid or 0),
            attached=clients != "0",
            width=int(width),
            height=int(height),
            cursor=(int(x), int(y)) if shown == "1" else None,
            alternate=alternate == "1",
            history=int(history),
            title="" if re.match(r"G[a-z]=", title) else title,  # tmux takes a query about images for a title
            screen=screen.removesuffix("\n") if kind == "+" and screen else None,
        )
    return panes
