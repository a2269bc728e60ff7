"""Which keys run which actions, once the user's `keys:` settings are laid over the defaults."""

import re
from collections.abc import Iterable, Mapping

from agentfactory.app.workspace.keyboard.conditions import ViewState
from agentfactory.app.workspace.keyboard.keys import KEYS, Scope
from agentfactory.widgets.status import session_names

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


def display_name(key: str) -> str:
    return key if len(key) == 1 else _SHOWN.get(key, key.title())


def _keys_in(setting: str) -> list[str]:
    """The keys in a setting. Spaces or commas separate them, but a comma on its own is a key."""
    return [key if len(key) == 1 else key.lower() for key in re.split(r",? +|(?<=\S),(?=\S)", setting) if key]


class Keymap:
    """The keys of each action. A key that the user assigns wins over the other actions that have it by default."""

    def __init__(self, changes: Mapping[str, str]) -> None:
        self.keys = {action: key.keys.split() for action, key in KEYS.items()}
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

    def main_key(self, action: str) -> str:
        """The action's first key, as it is shown to the user."""
        if not (keys := self.keys[action]):
            return ""
        return f"{keys[0]}-{keys[-1]}" if action == "option" else display_name(keys[0])

    def refusal(self, action: str, view: ViewState) -> str:
        """Why the action cannot be taken in this view, or "" if it can."""
        if not (unmet := KEYS[action].unmet(view)):
            return ""
        return unmet.reason.format(
            selected=session_names([view.selected] if view.selected else []),
            targets=session_names(view.targets),
            key={each: self.main_key(each) for each in self.keys},
        )

    def all_keys(self, action: str) -> list[str]:
        return (
            [self.main_key(action)]
            if action == "option"
            else [display_name(key) for key in self.keys[action]]
        )
