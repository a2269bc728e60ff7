"""Typing into a pane without being attached to it."""

import itertools
import os
import re
from collections.abc import AsyncIterable, Iterable
from typing import NamedTuple

from agentfactory.core.fleet import runner, tmux
from agentfactory.core.fleet.handle import SessionHandle

# The program chooses how these are spelled, and tmux knows its choice.
_CURSOR_KEYS = {
    f"\x1b{form}{letter}": name
    for form in "[O"
    for letter, name in zip("ABCDHF", ("Up", "Down", "Right", "Left", "Home", "End"), strict=True)
}
_KEYS_PER_COMMAND = 256


class Stroke(NamedTuple):
    """One key as a terminal sends it, or the text of one paste."""

    text: str
    pasted: bool = False


def _commands(strokes: Iterable[Stroke], target: str) -> Iterable[str]:
    buffer = f"af-typing-{os.getpid()}"
    for plain, run in itertools.groupby(strokes, lambda each: not (each.pasted or each.text in _CURSOR_KEYS)):
        if plain:
            data = "".join(each.text for each in run).encode(errors="surrogateescape")
            for start in range(0, len(data), _KEYS_PER_COMMAND):
                yield f"send-keys -t {target} -H {data[start : start + _KEYS_PER_COMMAND].hex(' ')}"
            continue
        for text, pasted in run:
            if not pasted:
                yield f"send-keys -t {target} {_CURSOR_KEYS[text]}"
            elif data := text.encode(errors="surrogateescape").replace(b"\0", b""):
                quoted = re.sub(rb"[^\w .,]", lambda byte: b"\\%03o" % byte[0][0], data).decode()
                yield f'set-buffer -b {buffer} -- "{quoted}" ; paste-buffer -p -r -d -b {buffer} -t {target}'


async def type_into(handle: SessionHandle, batches: AsyncIterable[list[Stroke]]) -> None:
    """Passes on what a person types, in order, without waiting for the host between keys."""
    handle.require_live()
    host = handle.host
    await host.connect()
    async with host.feed(runner.compose(host, "terminal/type", id=handle.id)) as feed:
        async for strokes in batches:
            if lines := "".join(
                f"{line}\n"
                for line in _commands(strokes, tmux.target(handle.id, handle.state.process.pane_id))
            ):
                await feed.send(lines.encode())
