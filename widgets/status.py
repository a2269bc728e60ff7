"""How sessions are put in words. A status is always a glyph and a word, never colour alone."""

from typing import NamedTuple

from agentfactory.core.model.session import Session
from agentfactory.core.text.display import one_line, short_path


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


_NEEDS = {
    "permission": "asks permission",
    "question": "has a question",
    "trust": "asks whether to trust its folder",
    "login": "needs you to log in",
    "limit": "has hit a usage limit",
    "error": "has hit an error",
    "turn-ended": "has replied",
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


def gist(session: Session) -> str:
    """One line on what it asks, has answered or is doing."""
    if resets := session.metadata.get("resets"):
        return one_line(f"resets {resets}")
    if session.question:
        return one_line(session.question.summary or session.question.text)
    if session.reply and session.status in ("awaiting-input", "done"):
        return one_line(session.reply)
    return one_line(
        session.doing or (session.command if session.harness == "custom" else short_path(session.work_dir))
    )


def roll_call(sessions: list[Session]) -> str:
    """`api`, or `3 sessions (api, web, docs)`."""
    listed = one_line(", ".join(each.address for each in sessions), 300)
    return listed if len(sessions) == 1 else f"{len(sessions)} sessions ({listed})"


def headline(session: Session) -> str:
    need = "is done" if session.status == "done" else _NEEDS.get(session.reason or "", "is waiting for you")
    return one_line(f"{session.address} {need}")
