"""What a terminal does for a pane without being attached to it: keys, pastes, the clipboard, messages."""

import base64
import binascii
import contextlib
import itertools
import os
import re
from collections.abc import AsyncIterable, Callable, Iterable
from typing import NamedTuple, NoReturn

from agentfactory.core.fleet import runner, tmux
from agentfactory.core.fleet.agent import Agent
from agentfactory.core.fleet.site import Site
from agentfactory.core.hosts.base import Probe
from agentfactory.core.text import one_line

# A line that was cut short never runs. Pasting into a dead pane crashes the server, so tmux itself checks.
_TYPIST = """
record keys
while IFS= read -r commands; do
    printf "if -F -t %s '%s' { copy-mode -q -t %s ; %s }\\n" "$target" "$alive" "$target" "$commands" |
        tmx source-file -
done
"""
_SHELL = """
cd "$folder" || { printf 'Press Enter to go back. '; read -r _; exit 1; }
printf '\\n%s\\n' "$greeting"
exec "${SHELL:-/bin/sh}"
"""
# Without -C, which came in 3.6, the pane stands still while the message shows. 3.2 has no -c.
_TELL = """
tmx list-clients -F '#{session_name} #{client_name}' 2>/dev/null | while read -r session client; do
    case $session in "af-$about") continue ;; af-??????) ;; *) continue ;; esac
    tmx display-message -C -d 5000 -c "$client" "$message" || tmx display-message -d 1500 -c "$client" "$message" ||
        tmx display-message -d 1500 -t "=$session:" "$message"
    [ -z "$bell" ] || printf '\\a' >"$client"
done >/dev/null 2>&1
reply ok
"""
# The program chooses how these are spelled, and tmux knows its choice.
_CURSOR_KEYS = {
    f"\x1b{form}{letter}": name
    for form in "[O"
    for letter, name in zip("ABCDHF", ("Up", "Down", "Right", "Left", "Home", "End"), strict=True)
}
_COPY = re.compile(rb"\x1b\]52;[a-z0-9]*;([A-Za-z0-9+/=]+)(?:\x07|\x1b)")
_LONGEST_COPY = 1 << 20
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


async def type_into(agent: Agent, batches: AsyncIterable[list[Stroke]]) -> None:
    """Passes on what a person types, in order, without waiting for the host between keys."""
    agent.require_live()
    host = agent.site.host
    await host.connect()
    async with host.feed(runner.compose(host, _TYPIST, id=agent.id)) as typist:
        async for strokes in batches:
            if lines := "".join(f"{line}\n" for line in _commands(strokes, tmux.target(agent.id))):
                await typist.send(lines.encode())


async def relay_copies(agent: Agent, copy: Callable[[str], object]) -> NoReturn:
    """Calls `copy` with whatever the agent puts on the clipboard (OSC 52) from now on."""
    host, path = agent.site.host, agent.site.log_path(agent.id)
    chunk = (await host.read([Probe(path, 0, cap=0)])).chunks.get(path)
    offset, unfinished = chunk.size if chunk else 0, b""
    while True:
        reading = await host.read([Probe(path, offset, _LONGEST_COPY)], wait=30, patience=0.2)
        if chunk := reading.chunks.get(path):
            offset, output, end = chunk.size, unfinished + chunk.data, 0
            for found in _COPY.finditer(output):
                end = found.end()
                with contextlib.suppress(binascii.Error):
                    copy(base64.b64decode(found[1]).decode(errors="replace"))
            unfinished = output[max(end, output.rfind(b"\x1b")) :][:_LONGEST_COPY]


async def shell(agent: Agent) -> int:
    """The user's shell on their terminal, in the session's folder and on its host."""
    host, folder = agent.site.host, agent.session.work_dir
    await host.connect()
    greeting = one_line(f"{agent.session.address} works in {folder}. Exit this shell to go back.", 1000)
    return await host.terminal(runner.compose(host, _SHELL, folder=folder, greeting=greeting))


async def tell_attached(site: Site, message: str, *, about: str, bell: bool) -> None:
    """Shows a line to everyone who is attached to one of this host's sessions, other than `about`."""
    text = re.sub(r"[#%]", r"\g<0>\g<0>", f" {one_line(message)} ")
    await runner.run(site.host, _TELL, message=text, about=about, bell=bell)
