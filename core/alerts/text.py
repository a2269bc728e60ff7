"""The words of an alert. The workspace's list and inbox describe a session with the same ones."""

from agentfactory.core.model.session import Session
from agentfactory.core.text.display import one_line, short_path

_NEEDS = {
    "permission": "asks permission",
    "question": "has a question",
    "trust": "asks whether to trust its folder",
    "login": "needs you to log in",
    "limit": "has hit a usage limit",
    "error": "has hit an error",
    "unreadable": "shows something that af cannot read",
    "turn-ended": "has replied",
}


def headline(session: Session) -> str:
    """The session and what it needs, such as `api asks permission`."""
    if not session.live:
        code = session.exit_code
        ending = (
            "has vanished" if code is None else f"has failed with code {code}" if code else "has finished"
        )
        return one_line(f"{session.address} {ending}")
    need = "is done" if session.status == "done" else _NEEDS.get(session.reason or "", "is waiting for you")
    return one_line(f"{session.address} {need}")


def summary(session: Session) -> str:
    """One line on what it asks, has answered or is doing."""
    if resets := session.metadata.get("resets"):
        return one_line(f"resets {resets}")
    if session.reason == "unreadable":
        return "af cannot tell what it is doing"
    if session.question:
        return one_line(session.question.summary or session.question.text)
    if session.output and (not session.reply or not session.seen):
        return one_line(session.output.rpartition("\n")[2])
    if session.reply and (session.status in ("awaiting-input", "done") or not session.live):
        return one_line(session.reply)
    return one_line(
        session.doing or (session.command if session.harness == "custom" else short_path(session.work_dir))
    )
