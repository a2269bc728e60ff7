"""The list of sessions."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import NamedTuple

from agentfactory.core.alerts.text import summary
from agentfactory.core.model.session import Session
from agentfactory.core.text.display import one_line
from agentfactory.core.text.durations import format_age
from agentfactory.widgets.menu import Entry, Menu
from agentfactory.widgets.spans import Span, width_of, wrap
from agentfactory.widgets.status import badge, gauge_span, gauges, meter_warning

_ROOMY, _WIDE = 18, 34  # the height from which entries get all their rows, and the width for a one-row status
_MOST_ROWS = 4  # of an entry, as a rule


class Heading(NamedTuple):
    title: str
    major: bool = True
    note: str = ""
    figures: tuple[str, ...] = ()
    problem: str = ""


class Item(NamedTuple):
    session: Session
    depth: int = 0  # how many parent sessions it is nested under


class Sidebar(Menu):
    DEFAULT_CSS = "Sidebar { width: 26%; min-width: 28; max-width: 46; height: 1fr; }"

    _clear_cache: Callable[[], object] = staticmethod(lambda: None)

    def show_sessions(
        self,
        items: Sequence[Item | Heading],
        cursor: int | None,
        *,
        marked: Collection[str],
        branch: Callable[[Session], str],
        notes: Callable[[Session], list[Span]],
        now: float,
    ) -> None:
        @cache
        def entry(index: int) -> Entry:
            item = items[index]
            if isinstance(item, Heading):
                return self._heading(item, first=index == 0)
            session, indent = item.session, "  " * min(item.depth, 3)
            lines = self._session(session, indent, session.id in marked, now)
            is_tall = index == cursor or self.size.height >= min(_ROOMY, 2 * len(items))
            if index == cursor or self.size.height >= _MOST_ROWS * len(items):
                lines += self._meters(session, indent)
            elif is_tall:
                # In a narrow list, only a warning is worth the room that it takes from the prompt.
                first = [gauge_span(each) for each in gauges(session)[:1] if self.size.width >= _WIDE]
                lines[1] = (lines[1][0], meter_warning(session) or first or lines[1][1])
            elif warning := meter_warning(session):
                lines[0] = (lines[0][0], [*warning, (" ", ""), lines[0][1][0]])
            note, name = notes(session), branch(session)
            if note or name not in ("", "main", "master"):
                branch_line = ([(f"{indent}  {name}", "italic muted")], note)
                lines.append(branch_line if name else ([(f"{indent} ", ""), *note], []))
            # When rows are scarce, only the selected session gets more than its first line.
            return lines if is_tall else lines[:1]

        self._clear_cache = entry.cache_clear
        self.show(len(items), cursor, entry)

    def on_resize(self) -> None:
        self._clear_cache()

    def _heading(self, heading: Heading, *, first: bool) -> Entry:
        roomy, room = self.size.height >= _ROOMY, self.size.width - 2
        lines: Entry = [([], [])] if heading.major and roomy and not first else []
        title = (one_line(heading.title), "bold accent" if heading.major else "accent")
        note = (f" {heading.note}" if heading.note else "", "red" if heading.problem else "muted")
        rule = ("─" * (room - width_of([title, note]) - 1) if heading.major else "", "line")
        lines.append(([title], [rule, note]))
        figures: list[str] = []
        for figure in heading.figures:
            joins = figures and len(figures[-1]) + len(figure) + 3 <= room
            figures[-1:] = [f"{figures[-1]} · {figure}"] if joins else [*figures[-1:], figure]
        most = 4 if roomy else 1
        if heading.problem:
            problem = wrap(one_line(heading.problem, 1000), room)
            figures = [*problem[: most - 1], " ".join(problem[most - 1 :])]
        return lines + [([(text, "muted")], []) for text in figures[:most] if text]

    def _meters(self, session: Session, indent: str) -> Entry:
        """The model and the gauges. The plan's limits go on a row of their own if need be."""
        model, spans = session.meters.model, [gauge_span(each) for each in gauges(session)]
        name = [(f"{indent}  {model}", "muted")]
        if len(spans) > 1 and width_of([*name, *spans]) > self.size.width - 3:
            return [(name, spans[:1]), ([], spans[1:])]
        return [(name, spans)] if model or spans else []

    def _session(self, session: Session, indent: str, marked: bool, now: float) -> Entry:
        glyph, word, role = badge(session)
        unmarked = "bold" if session.live else "muted"
        name = [
            (f"{indent[2:]}└ " if indent else "", "muted"),
            (f"{glyph} ", role),
            (f"+{one_line(session.name)}", "bold accent") if marked else (one_line(session.name), unmarked),
        ]
        status, age = (word, role), (f"{format_age(now - session.since):>3}", "muted")
        queued = f"+{count} queued · " if (count := session.metadata.get("queued")) else ""
        doing = [(f"{indent}  ", "muted"), (queued, "blue"), (summary(session), "muted")]
        if self.size.width >= _WIDE and width_of([*name, status, age]) <= self.size.width - 4:
            return [(name, [status, (" ", ""), age]), (doing, [])]
        return [(name, [status]), (doing, [age])]
