"""The keys that submit, queue and interrupt, as the user has bound them in the agent's own settings."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agentfactory.core.fleet import agent_files
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.harness.schema import Harness
from agentfactory.core.input.keys import is_key_name

_MODIFIERS = {"ctrl": "C", "control": "C", "alt": "M", "meta": "M", "opt": "M", "option": "M", "shift": "S"}
_NAMES = {"return": "Enter", "esc": "Escape", "backspace": "BSpace"}


class Bindings(NamedTuple):
    """Each is a sequence of keys, by tmux's names."""

    submit: Sequence[str]
    queue: Sequence[str]
    interrupt: Sequence[str]


def _tmux_name(key: str) -> str | None:
    """For a key such as `ctrl+j` or `alt-enter`. A lone letter would be typed, so it is none."""
    *modifiers, base = re.split(r"[+-](?=.)", key.lower())
    if not set(modifiers) <= _MODIFIERS.keys():
        return None
    name = "".join(f"{_MODIFIERS[each]}-" for each in modifiers) + _NAMES.get(
        base, base.title() if base[1:] else base
    )
    return name if is_key_name(name) else None


def _bound(regexes: Sequence[str], settings: str) -> list[list[str]]:
    """Every binding that af can press. A setting may list several, and each may be a chord."""
    values = (found[1] for regex in regexes for found in re.finditer(regex, settings, re.M))
    chords = (each.split() for value in values for each in re.split(r"""[,"'\[\]]""", value))
    named = ([_tmux_name(key) for key in chord] for chord in chords if chord)
    return [list(filter(None, chord)) for chord in named if all(chord)]


def read_bindings(harness: Harness, settings: str) -> Bindings:
    defaults = Bindings(["Enter"], [harness.delivery.busy_key], harness.interrupt_keys)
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


async def bindings(handle: SessionHandle) -> Bindings:
    harness = handle.harness
    if not harness.keymap:
        return read_bindings(harness, "")
    return read_bindings(
        harness, await agent_files.read_settings(handle.host, handle.record, harness, harness.keymap.find)
    )
