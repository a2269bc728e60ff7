"""A session as users see it."""

import time
from typing import Any, Literal, get_args

from msgspec import Struct, field

from agentfactory.core.model.meters import Meters

LOCAL = "local"
REPLY_PREVIEW = 4000  # characters of a reply that a Session has
MAX_RESULT = 8 << 20  # bytes, of a turn or a signal

Status = Literal["starting", "working", "idle", "awaiting-input", "done", "exited", "failed"]
Reason = Literal[
    "permission",
    "question",
    "trust",
    "login",
    "limit",
    "error",
    "turn-ended",
    "terminal",
    "signal",
    "unreadable",
]
STATUSES: tuple[Status, ...] = get_args(Status)


def qualified(host: str, name: str) -> str:
    """A name or a path as users write it: `gpu:name`, with the default host left out."""
    return name if host == LOCAL else f"{host}:{name}"


def timestamp(seconds: float | None) -> str | None:
    return None if seconds is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _meters_json(meters: Meters) -> dict[str, str]:
    """Text, like all of a session's metadata. What is not known is left out."""
    fields: dict[str, object] = {
        "model": meters.model or None,
        "context_tokens": meters.context or None,
        "context_window": meters.window or None,
        "context_percent": meters.context_percent,
        "warning": meters.warning or None,
    }
    for limit in meters.limits:
        fields[f"limit_{limit.period}_percent"] = limit.percent
        fields[f"limit_{limit.period}_resets"] = timestamp(limit.resets_at)
    return {key: str(value) for key, value in fields.items() if value is not None}


class Question(Struct, frozen=True):
    """What a dialog asks. A line prompt such as `(y/n)` may have no options."""

    text: str
    options: tuple[str, ...] = ()
    partial: bool = False  # af cannot tell that `text` is all of the request
    # The rest is not in the JSON.
    summary: str = ""  # one line, from where the request itself starts
    once: int | None = None  # the index of the option that is known to approve this request alone
    secret: bool = False  # it asks for a password or the like

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "options": list(self.options), "partial": self.partial}

    def spelled(self) -> str:
        """With its options numbered as `af answer` takes them."""
        note = [
            "[This may be only part of the request; af attach shows the agent's own view.]"
        ] * self.partial
        options = [f"  {number}. {text}" for number, text in enumerate(self.options, 1)]
        return "\n".join([self.text, *note, *options])


class Session(Struct, frozen=True, kw_only=True):
    """One agent at one moment. Times are seconds since the epoch, on this machine's clock."""

    id: str
    name: str
    definition: str = ""
    harness: str = "custom"
    model: str = ""
    command: str = ""
    work_dir: str = ""
    status: Status = "starting"
    pid: int = 0
    pgid: int = 0
    exit_code: int | None = None
    service: bool = False
    log_path: str = ""
    started_at: float = 0
    last_active: float = 0
    ended_at: float | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    host: str = LOCAL
    stale: bool = False
    project: str | None = None
    parent: str | None = None
    reason: Reason | None = None
    question: Question | None = None
    seen: bool = True
    branch: str | None = None
    # The rest is not in the JSON.
    since: float = 0  # when the status began
    doing: str = ""  # the last prompt, else the title
    reply: str = ""  # how the last final reply begins
    output: str = ""  # the last lines that it printed, once it has finished
    attached: bool = False
    meters: Meters = Meters()  # the JSON has them in `metadata`

    @property
    def live(self) -> bool:
        return self.status not in ("exited", "failed")

    @property
    def blocked(self) -> bool:
        """It cannot go on without the user, as opposed to having finished a turn."""
        return self.status == "awaiting-input" and self.reason != "turn-ended"

    @property
    def crashed(self) -> bool:
        return not self.live and self.exit_code != 0

    @property
    def needs_user(self) -> bool:
        finished = self.status in ("awaiting-input", "done") or not self.live
        dismissible = self.reason in ("error", "terminal", "limit")
        return (self.blocked and not dismissible) or (finished and not self.seen)

    @property
    def address(self) -> str:
        return qualified(self.host, self.name)

    @property
    def reference(self) -> str:
        """Names this session and no other, whatever is renamed meanwhile."""
        return f"{self.host}:{self.id}"

    @property
    def label(self) -> str:
        """The status as tables show it."""
        return f"exited({self.exit_code})" if self.status == "exited" else self.status

    def to_json(self) -> dict[str, Any]:
        keys = self.__struct_fields__
        body = {key: getattr(self, key) for key in keys[: keys.index("since")]}
        for key in ("started_at", "last_active", "ended_at"):
            body[key] = timestamp(body[key])
        if self.question:
            body["question"] = self.question.to_json()
        body["metadata"] = self.metadata | _meters_json(self.meters)
        return body
