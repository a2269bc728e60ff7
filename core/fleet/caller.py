"""Who an engine works for."""

from collections.abc import Mapping
from typing import NamedTuple


class Caller(NamedTuple):
    session: str | None = None  # the id of the session that af is run in; None for a person or a script
    inside_tmux: bool = False  # their terminal is a pane of their own tmux
    ssh_agent: str = ""  # their login's socket. What a session has is its own, and is offered to no other.
    over_ssh: bool = False  # their terminal is at the far end of a link
    colours: str | None = None  # their terminal's, as a tmux style; "" if it tells none, None if not asked

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Caller":
        session = environment.get("AF_SESSION_ID") or None
        return cls(
            session,
            inside_tmux=bool(environment.get("TMUX")),
            ssh_agent="" if session else environment.get("SSH_AUTH_SOCK", ""),
            over_ssh=bool(environment.get("SSH_CONNECTION")),
        )
