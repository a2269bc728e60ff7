"""Pressing keys."""

import re
import shlex
from collections.abc import Sequence

from agentfactory.core.errors import AfError, UsageError
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.scripts import source

_NAMED = (
    r"Enter|Escape|Tab|BTab|Space|BSpace|Up|Down|Left|Right|Home|End|IC|DC|Insert|Delete"
    r"|[NP]Page|PageUp|PageDown|PgUp|PgDn|F[1-9]|F1[0-2]"
)
_SHIFT_ENTER = "-H 1b 5b 31 33 3b 32 75"  # tmux would send a plain Enter


def is_key_name(word: str) -> bool:
    """A name such as `Enter` or `C-c`, as opposed to text."""
    return bool(re.fullmatch(rf"(?i)(?:[CMS]-)*(?:{_NAMED})|(?:[CMS]-|\^)+[!-~]", word))


def _arguments(key: str) -> str:
    if not is_key_name(key) and not (len(key) == 1 and key.isprintable()):
        raise UsageError(
            f"{key!r} is not a key; use tmux's names, like Enter, C-c or Down, or af send for text"
        )
    # tmux takes an argument's final `;` for the end of the command.
    return _SHIFT_ENTER if key.lower() == "s-enter" else "-- " + shlex.quote(re.sub(r";$", r"\\;", key))


async def press(agent: Agent, keys: Sequence[str], *, expected: Sequence[str] = ()) -> bool:
    """False, with nothing pressed, if a line of `expected` has left the screen or someone else typed first."""
    # The pause keeps Escape and the next key from reading as one Alt key.
    presses = " && sleep 0.06 &&\n".join(f'tmx send-keys -t "$target" {_arguments(key)}' for key in keys)
    agent.require_live()
    reply = await agent.run(
        f"press() {{ {presses or ':'}; }}\n{source('ticket')}{source('keys')}",
        number=agent.state.sends + 1,
        strict=bool(expected),
        expected="\n".join(expected),
    )
    if reply.word == "dead":
        raise AfError(f"{agent.record.name} has just ended; see af logs {agent.id}")
    return reply.word == "pressed"


async def key(engine: Engine, session: str, *keys: str) -> None:
    """Presses keys, by tmux's names for them."""
    await press(await find(engine, session), keys)


async def interrupt(engine: Engine, session: str) -> None:
    """Presses the harness's own interrupt keys."""
    agent = await find(engine, session)
    await press(agent, agent.harness.interrupt_keys)
