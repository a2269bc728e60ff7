"""Who an engine works for."""

from collections.abc import Mapping
from typing import NamedTuple


class Caller(NamedTuple):
    session: str | None = None  # the id of the session that af is run in; None for a person or a script
    inside_tmux: bool = False  # their terminal is a pane of their own tmux

    @classmethod
    def of(cls, environment: Mapping[str, str]) -> "Caller":
        return cls(environment.get("AF_SESSION_ID") or None, bool(environment.get("TMUX")))
