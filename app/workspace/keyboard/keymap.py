"""The table of keys, with the user's changes."""

import re
from collections.abc import Iterable, Mapping

from agentfactory.app.workspace.keyboard.keys import SCOPES, Scope

_NAMED = (
    "enter|escape|tab|space|backspace|delete|insert|home|end|pageup|pagedown|up|down|left|right|f[0-9]{1,2}"
)
_KEY = re.compile(rf"((ctrl|alt|shift)\+)*(\S|{_NAMED})")
_SHOWN = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
}


def spell(key: str) -> str:
    return key if len(key) == 1 else _SHOWN.get(key, key.title())


def _keys_in(setting: str) -> list[str]:
    """Spaces or commas part them, and a comma alone is a key."""
    return [key if len(key) == 1 else key.lower() for key in re.split(r",? +|(?<=\S),(?=\S)", setting) if key]


class Keymap:
    """The table with the user's changes. A key that they give to one action is taken from its rivals."""

    def __init__(self, changes: Mapping[str, str]) -> None:
        self.keys = {key.action: key.keys.split() for scope in SCOPES for key in scope.keys}
        self.warnings: list[str] = []
        self._changed: set[str] = set()
        for action, value in changes.items():
            keys = _keys_in(value)
            if action not in self.keys:
                self.warnings.append(f"keys.{action}: no such action; docs/workspace.md lists them")
            elif bad := [key for key in keys if not _KEY.fullmatch(key)]:
                self.warnings.append(f"keys.{action}: {bad[0]!r} is not a key; write it like A, ctrl+a or f2")
            elif not keys and action in ("stop_typing", "cancel", "quit"):
                self.warnings.append(f"keys.{action}: this action needs a key")
            else:
                self.keys[action] = keys
                self._changed.add(action)

    def actions(self, scopes: Iterable[Scope], key: str) -> list[str]:
        found = [each.action for scope in scopes for each in scope.keys if key in self.keys[each.action]]
        return [action for action in found if action in self._changed] or found

    def binds(self, key: str) -> bool:
        return any(key in keys for keys in self.keys.values())

    def first(self, action: str) -> str:
        """How to write the action's main key."""
        if not (keys := self.keys[action]):
            return ""
        return f"{keys[0]}-{keys[-1]}" if action == "option" else spell(keys[0])

    def spelled(self, action: str) -> list[str]:
        return [self.first(action)] if action == "option" else [spell(key) for key in self.keys[action]]
