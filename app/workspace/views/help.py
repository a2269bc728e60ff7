"""Every key, from the one table."""

from collections.abc import Sequence
from itertools import zip_longest

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.app.workspace.keyboard.keys import Scope
from agentfactory.app.workspace.views.reader import Reader
from agentfactory.core.terminal.handover import detach_keys
from agentfactory.widgets.spans import Spans, spread, wrap

_COLUMN = 62
_KEYS = 15


def _section(scope: Scope, keymap: Keymap, width: int, detach: str) -> list[Spans]:
    rows: list[Spans] = [((scope.title, "bold"),)]
    for key in scope.keys:
        text = f"{key.help}; {detach} comes back" if key.action == "attach" else key.help
        spelled = wrap(" ".join(keymap.spelled(key.action)), _KEYS - 1)
        for left, right in zip_longest(spelled, wrap(text, width - _KEYS - 2), fillvalue=""):
            rows.append(((f" {left:<{_KEYS}}", "bold accent"), (right, "")))
    return [*rows, ()]


class Help(Reader):
    def __init__(self, first: Sequence[Scope]) -> None:
        """`first` are the scopes of the view that it was opened from."""
        super().__init__("Keys")
        self._scopes = dict.fromkeys([*first, *keys.SCOPES])

    @property
    def place(self) -> str:
        return "help"

    def draw(self) -> None:
        room = self.size.width - 4
        columns: list[list[Spans]] = [[] for _ in range(min(3, max(1, room // _COLUMN)))]
        width = room // len(columns)
        for scope in self._scopes:
            min(columns, key=len).extend(
                _section(scope, self.app.keymap, width, detach_keys(self.app.engine.caller))
            )
        self.pager.show(
            [
                tuple(span for cell in row for span in spread(cell, [], width))
                for row in zip_longest(*columns, fillvalue=())
            ][:-1]
        )

    def do_help(self) -> None:
        self.close()
