"""What an agent copies while nobody is attached to it."""

import base64
import binascii
import contextlib
import re
from collections.abc import Callable
from typing import NoReturn

from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.hosts.base import Probe

_COPY = re.compile(rb"\x1b\]52;[a-z0-9]*;([A-Za-z0-9+/=]+)(?:\x07|\x1b)")
_LONGEST_COPY = 1 << 20


async def relay_copies(handle: SessionHandle, copy: Callable[[str], object]) -> NoReturn:
    """Calls `copy` with whatever the agent puts on the clipboard (OSC 52) from now on."""
    host, path = handle.host, handle.host_sessions.log_path(handle.id)
    chunk = (await host.read([Probe(path, 0, cap=0)])).chunks.get(path)
    offset, unfinished = chunk.size if chunk else 0, b""
    while True:
        reading = await host.read([Probe(path, offset, _LONGEST_COPY)], wait=30, poll_every=0.2)
        if chunk := reading.chunks.get(path):
            offset, output, end = chunk.size, unfinished + chunk.data, 0
            for found in _COPY.finditer(output):
                end = found.end()
                with contextlib.suppress(binascii.Error):
                    copy(base64.b64decode(found[1]).decode(errors="replace"))
            unfinished = output[max(end, output.rfind(b"\x1b")) :][:_LONGEST_COPY]
