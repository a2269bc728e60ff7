"""The colours of the user's terminal, for the programs in sessions that ask for them.

tmux answers from a window's style, so colours are kept as one: `fg=#000000,bg=#ffffff`.
"""

import re

from agentfactory.core.fleet.engine import Engine

_LAST, _SILENT = "terminal colours", "silent terminal"  # preferences
_WAIT = 0.5  # for a terminal on this machine


async def _keep(engine: Engine, name: str, value: str) -> None:
    if await engine.preferences.get(name) != value:
        await engine.preferences.put(name, value)


async def learn(engine: Engine) -> None:
    """Asks the caller's terminal, if a person is at one and it is free, and sets `engine.caller.colours`."""
    if engine.prompter is None or engine.caller.session:
        return
    from agentfactory.core.terminal import query

    if await engine.preferences.get(_SILENT) == query.identity():
        found = None
    else:
        try:
            found = query.ask_colours(query.LONGEST_WAIT if engine.caller.over_ssh else _WAIT)
        except query.BusyError:
            return
    style = ",".join(
        f"{part}={colour}" for part, colour in zip(("fg", "bg"), found or (), strict=False) if colour
    )
    engine.caller = engine.caller._replace(colours=style)
    if found is None:
        await _keep(engine, _SILENT, query.identity())
    elif style:
        await _keep(engine, _LAST, style)


async def own(engine: Engine) -> str | None:
    """Those of the caller's terminal, which is asked at most once."""
    if engine.caller.colours is None:
        await learn(engine)
    return engine.caller.colours


async def for_new_session(engine: Engine) -> str:
    """The caller's own or, with no terminal to ask, the last that any terminal gave."""
    style = await own(engine)
    return (await engine.preferences.get(_LAST) or "") if style is None else style


def _parts(style: str) -> dict[str, bytes]:
    return {part: bytes.fromhex(colour) for part, colour in re.findall(r"([fb]g)=#(\w{6})", style)}


def is_light(style: str) -> bool:
    red, green, blue = _parts(style).get("bg", bytes(3))
    return 0.299 * red + 0.587 * green + 0.114 * blue > 128


def as_defaults(style: str) -> str:
    """A `terminal-overrides` entry with which tmux draws these colours as the terminal's default ones."""
    entry = "*"
    for part, (red, green, blue) in _parts(style).items():
        layer = 3 if part == "fg" else 4
        same = f"%p1%{{{red}}}%=%p2%{{{green}}}%=%&%p3%{{{blue}}}%=%&"
        entry += rf":setrgb{part[0]}=%?{same}%t\E[{layer}9m%e\E[{layer}8;2;%p1%d;%p2%d;%p3%dm%;"
    return f"{entry}:"  # tmux would take a final `;` for the end of the command
