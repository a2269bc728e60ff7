"""How a session's status is shown. It is always a glyph and a word, never colour alone."""

from collections.abc import Sequence
from typing import NamedTuple

from agentfactory.core.model.session import Session
from agentfactory.core.status import meters
from agentfactory.core.text.display import one_line
from agentfactory.widgets.spans import Span


class Badge(NamedTuple):
    glyph: str
    word: str
    role: str


_PLAIN = {
    "starting": Badge("◌", "starting", "muted"),
    "working": Badge("●", "working", "blue"),
    "idle": Badge("○", "idle", "muted"),
    "failed": Badge("✕", "failed", "red"),
}


def badge(session: Session) -> Badge:
    if session.stale:
        return Badge("?", "stale", "muted")
    if session.status == "exited":
        failed = (session.exit_code or 0) > 0
        return Badge("✕", session.label, "red") if failed else Badge("■", "exited", "muted")
    if session.blocked:
        word = "waiting" if session.reason in (None, "terminal", "signal") else str(session.reason)
        return Badge("▲", word, "bold red" if session.reason in ("error", "limit") else "bold amber")
    if session.status == "done":
        return Badge("✓", "done", "muted" if session.seen else "green")
    if session.status == "awaiting-input":
        return Badge("◇", "ready", "muted") if session.seen else Badge("◆", "replied", "green")
    return _PLAIN[session.status]


def gauges(session: Session) -> list[meters.Gauge]:
    """Its context and then its plan's limits, as far as they are known."""
    found = [meters.context_gauge(session.meters, "ctx"), *meters.limit_gauges(session.meters)]
    return [each for each in found if each.figure]


def gauge_span(gauge: meters.Gauge) -> Span:
    return f" {gauge}", "bold amber" if gauge.is_nearly_full else "muted"


def meter_warning(session: Session) -> list[Span]:
    """The fullest gauge of a live session, if it is nearly full."""
    full = [each for each in gauges(session) if each.is_nearly_full and session.live]
    return [gauge_span(max(full, key=lambda each: each.percent or 0))] if full else []


def session_names(sessions: Sequence[Session]) -> str:
    """`api`, or `3 sessions (api, web, docs)`."""
    listed = one_line(", ".join(each.address for each in sessions), 300)
    return listed if len(sessions) == 1 else f"{len(sessions)} sessions ({listed})"
