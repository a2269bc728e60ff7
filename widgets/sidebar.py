"""The list of sessions."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from agentfactory.core.durations import format_age
from agentfactory.core.model import Session
from agentfactory.core.text import one_line
from agentfactory.widgets.menu import Entry, Menu
from agentfactory.widgets.rows import Span, width_of
from agentfactory.widgets.status import badge, gist


class Heading(NamedTuple):
    title: str
    major: bool = True
    note: str = ""
    trouble: str = ""


class Item(NamedTuple):
    session: Session
    depth: int = 0  # under the sessions that opened it


class Sidebar(Menu):
    DEFAULT_CSS = "Sidebar { width: 26%; min-width: 28; max-width: 46; height: 1fr; }"

    def show_sessions(
        self,
        items: Sequence[Item | Heading],
        cursor: int | None,
        *,
        marked: Collection[str],
        notes: Mapping[str, list[Span]],
        now: float,
    ) -> None:
        def entry(index: int) -> Entry:
            item = items[index]
            if isinstance(item, Heading):
                return self._heading(item, first=index == 0)
            roomy = self.size.height >= min(18, 2 * len(items))
            lines = self._session(item, item.session.id in marked, notes.get(item.session.id, []), now)
            return lines if roomy or index == cursor else lines[:1]

        self.show(len(items), cursor, entry)

    def _heading(self, heading: Heading, *, first: bool) -> Entry:
        title = (one_line(heading.title), "bold accent" if heading.major else "accent")
        lines: Entry = [([], [])] if heading.major and not first and self.size.height >= 18 else []
        note = (heading.note, "muted")
        if width_of([title, note]) + 3 <= self.size.width:
            lines.append(([title], [note]))
        else:
            lines += [([title], []), *[([note], [])] * bool(heading.note)]
        if heading.trouble:
            lines.append(([(one_line(heading.trouble), "red")], []))
        return lines

    def _session(self, item: Item, marked: bool, note: list[Span], now: float) -> Entry:
        session, indent = item.session, "  " * min(item.depth, 3)
        glyph, word, role = badge(session)
        name = [
            (indent[2:] + "└ " * bool(indent), "line"),
            (f"{glyph} ", role),
            ("+" * marked, "bold accent"),
            (one_line(session.name), "bold accent" if marked else "bold" if session.live else "muted"),
        ]
        status, age = (word, role), (f"{format_age(now - session.since):>4}", "muted")
        # The name and the status are the last to be cut.
        room = self.size.width - 3
        first = [status, age] if width_of([*name, status, age]) <= room else [status]
        second = [age] if len(first) == 1 else note if width_of(note) <= room * 0.6 else note[-2:]
        return [(name, first), ([(f"{indent}  {gist(session)}", "muted")], second)]
