"""The help view, which lists the table of keys."""

from collections.abc import Sequence
from itertools import zip_longest

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.app.workspace.keyboard.keys import Scope
from agentfactory.app.workspace.view import ViewContext
from agentfactory.app.workspace.views.text import TextView
from agentfactory.core.terminal.handover import detach_keys
from agentfactory.widgets.spans import Spans, justify, wrap

_COLUMN = 62
_KEYS = 15


def _section(scope: Scope, keymap: Keymap, width: int, detach: str) -> list[Spans]:
    rows: list[Spans] = [((scope.title, "bold"),)]
    for key in scope.keys:
        text = f"{key.help}; {detach} comes back" if key.action == "attach" else key.help
        spelled = wrap(" ".join(keymap.all_keys(key.action)), _KEYS - 1)
        for left, right in zip_longest(spelled, wrap(text, width - _KEYS - 2), fillvalue=""):
            rows.append(((f" {left:<{_KEYS}}", "bold accent"), (right, "")))
    return [*rows, ()]


class Help(TextView):
    def __init__(self, context: ViewContext, first: Sequence[Scope]) -> None:
        """`first` holds the scopes to list first: those of the view that help was opened from."""
        super().__init__(context, "Keys")
        self._scopes = dict.fromkeys([*first, *keys.SCOPES])

    @property
    def breadcrumb(self) -> str:
        return "help"

    def draw(self) -> None:
        room = self.size.width - 4
        columns: list[list[Spans]] = [[] for _ in range(min(3, max(1, room // _COLUMN)))]
        width = room // len(columns)
        for scope in self._scopes:
            min(columns, key=len).extend(_section(scope, self.keymap, width, detach_keys(self.engine.caller)))
        self.pager.show(
            [
                tuple(span for cell in row for span in justify(cell, [], width))
                for row in zip_longest(*columns, fillvalue=())
            ][:-1]
        )

    @handles("help")
    def do_help(self) -> None:
        self.close()
