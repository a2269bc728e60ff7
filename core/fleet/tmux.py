"""Asking tmux about panes, and reading its answers."""

import os
import re

from agentfactory.core.hosts.base import TIMED_OUT, Host, Outcome
from agentfactory.core.model.errors import SetupError
from agentfactory.core.model.pane import Pane

# Random, so that nothing on an agent's screen can pass for the start of another pane.
_MARK = f"af{os.urandom(6).hex()}"
_FIELDS = (
    "#{session_name} #{pane_dead} #{pane_dead_status} #{pane_pid} #{session_attached} #{pane_width}"
    " #{pane_height} #{cursor_flag} #{cursor_x} #{cursor_y} #{alternate_on} #{history_size}"
    " #{pane_id} #{pane_pipe} #{window_activity} #{@af_light} #{?#{==:#{pane_title},#{host}},,#{pane_title}}"
)
_NOTHING_THERE = (
    r"can't find|no current|no sessions|no server running|server exited|lost server"
    r"|error connecting .*\((No such file|Connection refused)"
)

# Someone may add windows and splits, so a session's own pane is known by the command that started it.
_OWN = "-f '#{==:#{pane_start_command},/bin/sh ./session.sh run #{s/^af-//:session_name}}'"

LIST_PANES = f"list-panes -a {_OWN} -F '{_MARK} - {_FIELDS}'\n"
PING = "display -p ''\n"


def target(session_id: str, pane_id: str = "") -> str:
    """With no pane, the active one. Without the `=`, tmux would match any session whose name begins like this."""
    return f"=af-{session_id}:.{pane_id}" if pane_id else f"=af-{session_id}:"


def describe(session_id: str, kind: str = "-") -> str:
    return f"list-panes -s -t {target(session_id)} {_OWN} -F '{_MARK} {kind} {_FIELDS}'\n"


def capture(session_id: str, pane_id: str, options: str = "") -> str:
    """Describes the session's own pane, and prints its screen if that is the pane aimed at."""
    aimed_at = f"#{{==:#{{pane_id}},{pane_id}}}" if pane_id else "#{&&:#{window_active},#{pane_active}}"
    # The last line ends the screen, which may otherwise be followed by that of a pane which is not af's.
    return (
        describe(session_id, f"#{{?{aimed_at},+,-}}")
        + f"capture-pane -p -e -N {options} -t {target(session_id, pane_id)}\ndisplay -p '{_MARK} '\n"
    )


def stopped(host: Host) -> SetupError:
    return SetupError(
        f"the tmux server on socket {host.socket}{host.where} does not answer;"
        " if it has been stopped, send it SIGCONT, and what was under way will go on"
    )


def missing(host: Host) -> SetupError:
    where = host.where
    return SetupError(f"cannot run {host.tmux}{where}; {host.tmux_advice()}")


def parse_panes(host: Host, outcome: Outcome | None) -> dict[str, Pane]:
    """af's panes by session id. A failure that does not mean "no such pane" is an error, never an absence."""
    if outcome is None:
        return {}
    _, *blocks = outcome.stdout.decode(errors="replace").split(f"{_MARK} ")
    if outcome.code == TIMED_OUT:
        raise stopped(host)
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
        fields = head.split(" ", 17)
        if len(fields) < 18 or not re.fullmatch(r"af-[a-z0-9]{6}", fields[1]):
            continue
        kind, name, dead, code, pid, clients, width, height, shown, x, y, alternate, history = fields[:13]
        pane_id, piped, activity, light, title = fields[13:]
        panes[name[3:]] = Pane(
            id=pane_id,
            piped=piped == "1",
            activity=int(activity or 0),
            dead=dead == "1",
            exit_code=int(code) if code else None,
            pid=int(pid or 0),
            attached=clients != "0",
            width=int(width),
            height=int(height),
            cursor=(int(x), int(y)) if shown == "1" else None,
            caret=(int(x), int(y)),
            light=light == "1",
            alternate=alternate == "1",
            history=int(history),
            title="" if re.match(r"G[a-z]=", title) else title,  # tmux takes a query about images for a title
            screen=screen.removesuffix("\n") if kind == "+" and screen else None,
        )
    return panes
