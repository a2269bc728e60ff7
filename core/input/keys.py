"""Pressing keys."""

import re
import shlex
import time
from collections.abc import Callable, Sequence

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.status.state import State
from agentfactory.core.status.styles import last_lines

_NAMED = (
    r"Enter|KPEnter|Escape|Tab|BTab|Space|BSpace|Up|Down|Left|Right|Home|End|IC|DC|Insert|Delete"
    r"|[NP]Page|PageUp|PageDown|PgUp|PgDn|F[1-9]|F1[0-2]"
)
_REACTION = 2.0
# For these, tmux would send a plain Enter.
_SEQUENCES = {"s-enter": "\x1b[13;2u", "m-kpenter": "\x1b[57414;3u"}
_EXTENDED_KEY = r"\x1b\[[0-9]+;[0-9]+u"


def is_key_name(word: str) -> bool:
    """A name such as `Enter` or `C-c`, as opposed to text."""
    return bool(re.fullmatch(rf"(?i)(?:[CMS]-)*(?:{_NAMED})|(?:[CMS]-|\^)+[!-~]", word))


def key_arguments(key: str) -> str:
    """What `send-keys` takes for a key, which is given by its name or as an extended key's sequence."""
    if re.fullmatch(_EXTENDED_KEY, sequence := _SEQUENCES.get(key.lower(), key)):
        return f"-H {sequence.encode().hex(' ')}"
    if not is_key_name(key) and not (len(key) == 1 and key.isprintable()):
        raise UsageError(
            f"{key!r} is not a key; use tmux's names, like Enter, C-c or Down, or af send for text"
        )
    # tmux takes an argument's final `;` for the end of the command.
    return "-- " + shlex.quote(re.sub(r";$", r"\\;", key))


async def press(
    handle: SessionHandle, keys: Sequence[str], *, unchanged: int = 0, line: str = "", purpose: str = ""
) -> list[str]:
    """Returns the keys that were pressed. A program that reads whole lines gets `line` and Enter instead.

    With `unchanged`, none is pressed unless that many lines at the screen's bottom are as the last refresh saw
    them, and nobody has typed since. The `purpose` is put on record.
    """
    # The pause keeps Escape and the next key from reading as one Alt key.
    presses = " && sleep 0.06 &&\n".join(f'tmx send-keys -t "$target" {key_arguments(key)}' for key in keys)
    handle.require_live()
    reply = await handle.run(
        "input/keys",
        press=presses,
        line=line,
        purpose=purpose,
        number=handle.state.input.ticket + 1,
        strict=bool(unchanged),
        expected=last_lines(handle.screen, unchanged) if unchanged else "",
    )
    if reply.word == "dead":
        raise AfError(f"{handle.record.name} has just ended; see af logs {handle.id}")
    return {"pressed": list(keys), "typed-line": [line, "Enter"]}.get(reply.word, [])


async def key(engine: Engine, session: str, *keys: str) -> None:
    """Presses keys, by tmux's names for them."""
    await press(await find(engine, session), keys)


async def await_change(handle: SessionHandle, changed: Callable[[State], bool], timeout: float) -> bool:
    """Watches what keys do. False if `changed` does not hold in time; an agent's end is a change."""
    deadline = time.monotonic() + timeout
    await handle.refresh(fresh=True)
    while handle.record.live and not changed(handle.state):
        if time.monotonic() > deadline:
            return False
        await handle.refresh(wait=0.1)
    return True


async def leave_modes(handle: SessionHandle) -> None:
    """Brings the agent out of a view or a mode in which it would miss what af types, such as a scrolled view."""
    keys = handle.state.screen.match.before_typing
    if keys and handle.record.live and await press(handle, keys, unchanged=1):
        await await_change(handle, lambda state: not state.screen.match.before_typing, _REACTION)
