"""One turn, as users see it."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from agentfactory.core.model.session import LOCAL, timestamp

DIALOG, DRAFT = "a dialog awaits a person", "the agent holds an unsent draft"
UNREADABLE = "the agent is unreadable: af does not know what its screen shows"
EndState = Literal["done", "interrupted", "failed", "cancelled"]
TurnState = Literal["queued", "running", "blocked", "quiet", EndState]


class Turn(Struct, frozen=True, kw_only=True):
    """One prompt and what came of it. Times are seconds since the epoch, on this machine's clock."""

    id: str
    session: str
    name: str = ""  # the session's
    host: str = LOCAL
    state: TurnState = "queued"
    detail: str = ""  # what it waits for, or why it has no result
    asker: str | None = None  # the session that asked; None for a person or a script
    prompt: str = ""
    result: str | None = None
    asked_at: float = 0
    delivered_at: float | None = None
    ended_at: float | None = None

    @property
    def open(self) -> bool:
        return self.ended_at is None

    @property
    def needs_person(self) -> bool:
        """It cannot go on, or cannot begin, until someone answers a dialog or deals with a draft."""
        return self.state == "blocked" or (
            self.state == "queued" and self.detail.startswith((DIALOG, DRAFT, UNREADABLE))
        )

    def to_json(self) -> dict[str, Any]:
        body = msgspec.structs.asdict(self)
        return body | {key: timestamp(body[key]) for key in ("asked_at", "delivered_at", "ended_at")}
