"""Doing several things at once."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import anyio

from agentfactory.core.errors import sole_error

T = TypeVar("T")
R = TypeVar("R")


async def gather(work: Callable[[T], Awaitable[R]], items: Iterable[T], limit: int = 16) -> list[R]:
    """The results in order. The first error cancels the rest and is raised as it is."""
    todo = list(items)
    if len(todo) == 1:
        return [await work(todo[0])]
    results: dict[int, R] = {}
    slots = anyio.Semaphore(limit)

    async def one(index: int) -> None:
        async with slots:
            results[index] = await work(todo[index])

    try:
        async with anyio.create_task_group() as tasks:
            for index in range(len(todo)):
                tasks.start_soon(one, index)
    except ExceptionGroup as group:
        raise sole_error(group) from None
    return [results[index] for index in range(len(todo))]
