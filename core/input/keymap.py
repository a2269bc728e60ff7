"""The keys that submit, queue and interrupt, as the user has bound them in the agent's own settings."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agentfactory.core.fleet import agent_files
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.harness.schema import Harness
from agentfactory.core.input.keys import is_key_name
from agentfactory.core.status.may_type import is_lone_command

# Each has a bit in an extended key's sequence.
_MODIFIERS = {
    "shift": 1,
    "alt": 2,
    "meta": 2,
    "opt": 2,
    "option": 2,
    "ctrl": 4,
    "control": 4,
    "cmd": 8,
    "super": 8,
}
_NAMES = {"return": "enter", "esc": "escape"}
_CODES = {"enter": 13, "tab": 9, "escape": 27, "space": 32}


class Bindings(NamedTuple):
    """Each is a sequence of keys, as `keys.press` takes them."""

    submit: Sequence[str]
    queue: Sequence[str]
    interrupt: Sequence[str]


def _pressable(key: str) -> str | None:
    """How af presses a key such as `ctrl+j` or `alt-enter`. A lone letter would be typed, so it is none.

    A key with a modifier is sent in its extended form, since Ctrl+J and the like are otherwise a newline.
    """
    *modifiers, base = re.split(r"[+-](?=.)", key.lower())
    base = _NAMES.get(base, base)
    if not modifiers:
        return base.title() if is_key_name(base) else None
    code = ord(base) if len(base) == 1 else _CODES.get(base)
    bits = {_MODIFIERS.get(each, 0) for each in modifiers}
    return f"\x1b[{code};{1 + sum(bits)}u" if code and all(bits) else None


def _bound(regexes: Sequence[str], settings: str) -> list[list[str]]:
    """Every binding that af can press. A setting may list several, and each may be a chord."""
    values = (found[1] for regex in regexes for found in re.finditer(regex, settings, re.M))
    chords = (each.split() for value in values for each in re.split(r"""[,"'\[\]]""", value))
    named = ([_pressable(key) for key in chord] for chord in chords if chord)
    return [list(filter(None, chord)) for chord in named if all(chord)]


def read_bindings(harness: Harness, settings: str) -> Bindings:
    defaults = Bindings(["Enter"], [harness.delivery.busy_key or "Enter"], harness.interrupt_keys)
    if not (keymap := harness.keymap):
        return defaults
    settings = re.sub(r"(?m)^\s*(//|#).*", "", settings)

    def choose(regexes: Sequence[str], default: Sequence[str]) -> Sequence[str]:
        """The usual key wherever it is still bound, since that is the one which af is tested with."""
        bound = _bound(regexes, settings)
        return default if not bound or [default[0]] in bound else bound[0] * len(default)

    submit = choose(keymap.submit, defaults.submit)
    # With no key of its own for the queue, an agent queues with whatever submits.
    follows_submit = not keymap.queue and submit != defaults.submit
    queue = submit if follows_submit else choose(keymap.queue, defaults.queue)
    return Bindings(submit, queue, choose(keymap.interrupt, defaults.interrupt))


async def bindings(handle: SessionHandle, text: str = "") -> Bindings:
    """The session's keys, for submitting this text."""
    harness = handle.harness
    if not harness.keymap or (harness.keymap.commands_take_enter and is_lone_command(text)):
        return read_bindings(harness, "")
    return read_bindings(
        harness, await agent_files.read_settings(handle.host, handle.record, harness, harness.keymap.find)
    )
