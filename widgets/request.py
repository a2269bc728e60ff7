"""What an agent asks of the user, with its options."""

import re

from textual import events
from textual.content import Content
from textual.message import Message

from agentfactory.core.model import Session
from agentfactory.widgets.rows import Rows
from agentfactory.widgets.spans import Spans, wrap

_LOOK_BELOW = "See its screen below."
_OWN_KEY = re.compile(
    r" \((?:[a-z]|esc|tab|shift\+tab)\)$"
)  # the agent's key for an option is not the inbox's


def _pointer(session: Session) -> str:
    """For an agent that does not report its reply."""
    return f"On: {session.doing}\n{_LOOK_BELOW}" if session.doing else _LOOK_BELOW


class Request(Rows):
    DEFAULT_CSS = """
    Request {
        height: 3; padding: 0 1; border: round $border-blurred;
        border-title-color: $success; border-title-style: bold;
        &.-blocked { border: round $warning; border-title-color: $warning; }
    }
    """

    class Chosen(Message):
        def __init__(self, number: int) -> None:
            super().__init__()
            self.number = number

    def __init__(self) -> None:
        super().__init__()
        self._session: Session | None = None
        self._text = ""
        self._room = 0
        self._numbers: list[int] = []  # the option on each row, or 0

    def show(self, title: str, session: Session, room: int) -> None:
        self.border_title, self._session, self._room = Content(title), session, room
        self._text = session.question.text if session.question else session.reply or _pointer(session)
        if (resets := session.metadata.get("resets", "")) not in self._text:
            self._text += f"\nIt resets {resets}."
        self.set_class(session.blocked, "-blocked")
        self.redraw()

    def say(self, text: str) -> None:
        self.border_title, self._session, self._text, self._room = None, None, text, 4
        self.remove_class("-blocked")
        self.redraw()

    def redraw(self) -> None:
        width, question = max(10, self.size.width), self._session and self._session.question
        options = [
            (number, (("   " if row else f"{number:<3}", "bold accent"), (line, "")))
            for number, option in enumerate(question.options if question else (), 1)
            for row, line in enumerate(wrap(_OWN_KEY.sub("", option), width - 3))
        ]
        lines = wrap(self._text.strip() or _LOOK_BELOW, width)
        room = max(2, self._room - 2 - len(options))
        text: list[Spans] = [((line, "bold" if question else ""),) for line in lines[:room]]
        if len(lines) > room:
            text[-1] = ((f"… and {len(lines) - room + 1} more lines", "amber"),)
        elif options and len(lines) < room:
            text.append(())
        self._numbers = [0] * len(text) + [number for number, _ in options]
        self.styles.height = len(self._numbers) + 2
        self.show_rows([*text, *(row for _, row in options)])

    def on_click(self, event: events.Click) -> None:
        point = event.get_content_offset(self)
        if point is not None and point.y < len(self._numbers) and self._numbers[point.y] and event.chain == 1:
            self.post_message(self.Chosen(self._numbers[point.y]))
