"""What an agent asks of the user, with its options."""

import re
from functools import lru_cache
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.message import Message

from agentfactory.core.model.session import REPLY_PREVIEW, Session
from agentfactory.core.text.display import counted, joined
from agentfactory.widgets.rows import WHEEL_STEP, Rows
from agentfactory.widgets.spans import Spans, wrap

_LOOK_BELOW = "See its screen below."
# An option's shortcut in the agent. It is hidden, since it would not work in the inbox.
_AGENT_SHORTCUT = re.compile(r" \((?:[a-z]|esc|tab|shift\+tab)\)$")


class Hints(NamedTuple):
    """The keys that scroll the request, and those that show the agent's own view and the conversation."""

    up: str = ""
    down: str = ""
    attach: str = ""
    history: str = ""


@lru_cache(2)
def _rows(text: str, width: int, role: str) -> list[Spans]:
    """Wraps the text, and colours it if it is a diff. It is cached, since a long request is slow to wrap."""
    roles = {"+": "green", "-": "red", " ": ""} if re.search(r"(?m)^--- .*\n\+\+\+ ", text) else {}
    return [((row, roles.get(line[:1], role)),) for line in text.split("\n") for row in wrap(line, width)]


def _fallback_text(session: Session) -> str:
    """What to show for an agent that does not report its reply."""
    if session.reason == "unreadable":
        return f"af cannot tell what it is doing, and will type nothing into it.\n{_LOOK_BELOW}"
    return f"On: {session.doing}\n{_LOOK_BELOW}" if session.doing else _LOOK_BELOW


class Request(Rows):
    DEFAULT_CSS = """
    Request {
        height: 3; padding: 0 1; border: round $border-blurred;
        border-title-color: $success; border-title-style: bold;
        &.-blocked { border: round $warning; border-title-color: $warning; }
        &.-crashed { border: round $error; border-title-color: $error; }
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
        self._is_markdown = False
        self._room = 0
        self._hints = Hints()
        self._top = 0  # the first row of the text that is in view
        self._page = 0  # how many rows of the text are in view, or 0 if all of them fit
        self._numbers: list[int] = []  # the option on each row, or 0

    def show(self, title: str, session: Session, room: int, hints: Hints) -> None:
        reply = session.reply if session.reason != "unreadable" and session.live else ""
        self._is_markdown = bool(reply) and not session.question and session.harness != "custom"
        if len(reply) >= REPLY_PREVIEW and self._is_markdown:
            reply += f"…\n\nPress {hints.history} for the rest."
        text = (
            session.question.text if session.question else reply or session.output or _fallback_text(session)
        )
        if (resets := session.metadata.get("resets", "")) not in text:
            text += f"\nIt resets {resets}."
        if text != self._text or not self._session or self._session.id != session.id:
            self._top = 0
        self.border_title, self._session, self._text = Content(title), session, text
        self._room, self._hints = room, hints
        self.set_class(session.blocked, "-blocked")
        self.set_class(session.crashed, "-crashed")
        self.redraw()

    def show_message(self, text: str) -> None:
        self.border_title, self._session, self._text, self._room = None, None, text, 4
        self._is_markdown = False
        self.remove_class("-blocked", "-crashed")
        self.redraw()

    def redraw(self) -> None:
        width, question = max(10, self.size.width), self._session and self._session.question
        options = [
            (number, (("   " if row else f"{number:<3}", "bold accent"), (line, "")))
            for number, option in enumerate(question.options if question else (), 1)
            for row, line in enumerate(wrap(_AGENT_SHORTCUT.sub("", option), width - 3))
        ]
        partial = f"af has only part of this request. Press {self._hints.attach} for the agent's own view."
        warning = _rows(partial, width, "bold red") if question and question.partial else []
        if self._is_markdown and self._text.strip():
            from agentfactory.widgets.markdown import markdown_rows

            lines = markdown_rows(self._text, width)
        else:
            lines = _rows(self._text.strip() or _LOOK_BELOW, width, "bold" if question else "")
        room = max(2, self._room - 2 - len(options) - len(warning))
        self._page = room - 1 if len(lines) > room else 0
        if self._page:
            self._top = max(0, min(self._top, len(lines) - self._page))
            text = [*lines[self._top : self._top + self._page], self._position(len(lines)), *warning]
        else:
            text = [*lines, *warning, *([()] if options and len(lines) < room else [])]
        self._numbers = [0] * len(text) + [number for number, _ in options]
        self.styles.height = len(self._numbers) + 2
        self.show_rows([*text, *(row for _, row in options)])

    def _position(self, total: int) -> Spans:
        above, below = self._top, total - self._top - self._page
        note = joined(
            f"↓ {counted(below, 'more line')} ({self._hints.down})" if below else "",
            f"↑ {counted(above, 'line')} ({self._hints.up})" if above else "",
        )
        return ((note, "amber"),)

    def _scroll(self, rows: int) -> None:
        self._top += rows
        self.redraw()

    def turn_page(self, step: int) -> bool:
        """Scrolls by a page. Returns False if all of the text already fits."""
        self._scroll(step * self._page)
        return bool(self._page)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-WHEEL_STEP)

    def on_mouse_scroll_down(self) -> None:
        self._scroll(WHEEL_STEP)

    def on_click(self, event: events.Click) -> None:
        point = event.get_content_offset(self)
        if point is not None and point.y < len(self._numbers) and self._numbers[point.y] and event.chain == 1:
            self.post_message(self.Chosen(self._numbers[point.y]))
