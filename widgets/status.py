"""How a session's status looks: always a glyph and a word, never colour alone."""

import re
from typing import NamedTuple

from agentfactory.core.model import Session
from agentfactory.core.text import one_line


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
        return (
            Badge("✕", session.label, "red")
            if (session.exit_code or 0) > 0
            else Badge("■", "exited", "muted")
        )
    if session.blocked:
        word = "waiting" if session.reason in (None, "terminal", "signal") else str(session.reason)
        return Badge("▲", word, "bold red" if session.reason in ("error", "limit") else "bold amber")
    if session.status == "done":
        return Badge("✓", "done", "muted" if session.seen else "green")
    if session.status == "awaiting-input":
        return Badge("◇", "ready", "muted") if session.seen else Badge("◆", "replied", "green")
    return _PLAIN[session.status]


def _crux(dialog: str) -> str:
    """The command that a dialog is about, else what it asks, without its stock phrases."""
    lines = [line.strip() for line in dialog.splitlines() if line.strip()]
    particular = [
        line for line in lines if not re.search(r"(?i)\b(proceed|command|execution of .*)\?$", line)
    ] or lines
    if commands := [line for line in lines if line.startswith("$ ")]:
        return " ".join(commands)
    if len(particular) > 1 and particular[0].endswith(" command"):
        return f"$ {particular[-1]}"
    asked = [line for line in particular if line.endswith("?") and line[0].isupper()]
    return " ".join(asked[:1] or particular)


def gist(session: Session) -> str:
    """One line on what it asks, has answered or is doing."""
    if resets := session.metadata.get("resets"):
        return one_line(f"resets {resets}")
    if session.question:
        return one_line(_crux(session.question.text))
    if session.reply and session.status in ("awaiting-input", "done"):
        return one_line(session.reply)
    return one_line(session.doing or (session.command if session.harness == "custom" else session.harness))
