"""What the caches of conversations share: their keys, and reading only what a file has gained."""

from collections.abc import AsyncIterator, Collection

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.hosts.base import Host

_BLOCK = 4 << 20
_END = "<end of range>"


def index_key(host_sessions: HostSessions, session_id: str) -> str:
    """Several fleets may share a data folder, and so an index."""
    return f"{host_sessions.host.name}/{host_sessions.host.socket}:{session_id}"


async def _whole_lines(
    host: Host, path: str, start: int, length: int, having: Collection[str]
) -> tuple[bytes, int]:
    """The lines, and how many bytes of the file they account for."""
    if not having:
        data = (await runner.query(host, "history/read_range", path=path, start=start, length=length)).body
        return data[: (cut := data.rfind(b"\n") + 1)], cut
    texts, end = "\n".join([*having, _END]), f"{_END}\n".encode()
    reply = await runner.query(
        host, "history/read_matching", path=path, start=start, length=length, texts=texts, end=_END
    )
    lines, _, unfinished = reply.body.removesuffix(end).rpartition(b"\n")
    return lines + b"\n", length - len(unfinished) if reply.body.endswith(end) else 0


async def new_lines(
    host: Host, path: str, offset: int, size: int, having: Collection[str] = ()
) -> AsyncIterator[tuple[bytes, int]]:
    """Blocks of whole lines up to `size`, each with the offset to go on from.

    With `having`, only the lines that have one of those texts leave the host.
    """
    offset = offset if size >= offset or not size else 0  # a shorter file has been written anew
    length = _BLOCK
    while offset < size:
        lines, used = await _whole_lines(host, path, offset, min(length, size - offset), having)
        if used:
            offset, length = offset + used, _BLOCK
            yield lines, offset
        elif offset + length >= size:
            return  # its last line is still being written
        else:
            length *= 4
