"""Which sessions are listed, in what order, and which are selected. No I/O and no widgets."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from agentfactory.app.workspace.state.saved import Layout
from agentfactory.core.model.session import LOCAL, Session
from agentfactory.core.text.display import joined
from agentfactory.widgets.sidebar import Heading, Item
from agentfactory.widgets.status import badge


def matches(session: Session, query: str) -> bool:
    facts = (session.name, session.id, session.host, session.project, session.harness, session.model)
    status = (session.status, badge(session).word, "blocked" if session.blocked else "")
    text = joined(*facts, *status, session.branch, session.doing, between=" ").casefold()
    return all(word in text for word in query.casefold().split())


def _tree(sessions: list[Session]) -> Iterator[Item]:
    """Each session, followed by those that it opened."""
    present = {each.id for each in sessions}
    children: dict[str | None, list[Session]] = {}
    for each in sessions:
        children.setdefault(each.parent if each.parent in present else None, []).append(each)
    stack = [Item(each) for each in reversed(children.get(None, []))]
    while stack:
        yield (item := stack.pop())
        stack += [Item(each, item.depth + 1) for each in reversed(children.get(item.session.id, []))]


class SessionList:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.query = ""
        self.marked: set[str] = set()
        self.items: list[Item | Heading] = []
        self.sessions: list[Session] = []  # in the order listed
        self._index = 0

    def update(self, sessions: Iterable[Session], hosts: Mapping[str, Heading]) -> None:
        """The order never depends on status, so nothing moves as agents work."""
        listed = [each for each in sessions if not self.query or matches(each, self.query)]
        projects: dict[str | None, int] = {None: 0}  # ranked by their oldest sessions
        for each in listed:
            projects.setdefault(each.project, len(projects))
        self.items = []
        for host in sorted(hosts, key=lambda host: (host != LOCAL, host)):
            here = sorted(
                (each for each in listed if each.host == host), key=lambda each: projects[each.project]
            )
            if (len(hosts) > 1 and (here or not self.query)) or hosts[host].problem:
                self.items.append(hosts[host])
            for project, members in groupby(here, lambda each: each.project):
                if project:
                    self.items.append(Heading(project, major=len(hosts) == 1))
                self.items += _tree(list(members))
        self.sessions = [item.session for item in self.items if isinstance(item, Item)]
        ids = [each.id for each in self.sessions]
        if self.layout.selected in ids:
            self._index = ids.index(self.layout.selected)
        else:
            self.select(self._index)

    @property
    def selected(self) -> Session | None:
        return self.sessions[self._index] if self.sessions else None

    @property
    def cursor(self) -> int | None:
        """The selected session's place among the items."""
        places = (
            n for n, item in enumerate(self.items) if isinstance(item, Item) and item.session is self.selected
        )
        return next(places, None)

    @property
    def targets(self) -> list[Session]:
        """The marked sessions that are listed, or else the selected one."""
        marked = [each for each in self.sessions if each.id in self.marked]
        return marked or self.sessions[self._index : self._index + 1]

    def select(self, index: int) -> None:
        if self.sessions:
            self._index = min(max(0, index), len(self.sessions) - 1)
            self.layout.selected = self.sessions[self._index].id

    def move(self, step: int) -> None:
        """Moves the selection in display order. In the grid, pinned sessions come first."""
        order = self.tiled() if self.layout.grid else self.sessions
        if self.selected:
            place = min(max(0, order.index(self.selected) + step), len(order) - 1)
            self.select(self.sessions.index(order[place]))

    def tiled(self) -> list[Session]:
        return sorted(self.sessions, key=lambda each: each.id not in self.layout.pinned)

    def pages(self, capacity: int) -> list[list[Session]]:
        """Splits the sessions into pages.

        Pinned ones repeat on every page, but leave at least one tile for the rest.
        """
        order = self.tiled()
        held = min(sum(each.id in self.layout.pinned for each in order), capacity - 1)
        starts = range(held, max(len(order), held + 1), capacity - held)
        return [order[:held] + order[start : start + capacity - held] for start in starts]
