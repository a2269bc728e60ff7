"""Locks on files. They end with their holder, so none goes stale."""

import contextlib
import fcntl
import os
from collections.abc import AsyncIterator, Iterator

import anyio

from agentfactory.core.model.errors import SetupError


@contextlib.contextmanager
def lock_file(path: str) -> Iterator[int]:
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}; check the data folder") from None
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def try_lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextlib.asynccontextmanager
async def exclusive(path: str) -> AsyncIterator[None]:
    """One at a time, across tasks and processes."""
    with lock_file(path) as descriptor:
        while not try_lock(descriptor):
            await anyio.sleep(0.02)
        yield
