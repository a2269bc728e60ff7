"""Doing several things at once."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import TypeVar

import anyio
from anyio.abc import TaskGroup

from agentfactory.core.model.errors import sole_error

T = TypeVar("T")
R = TypeVar("R")


@asynccontextmanager
async def task_group() -> AsyncIterator[TaskGroup]:
    """The first error cancels the other tasks, and is raised as it is."""
    try:
        async with anyio.create_task_group() as tasks:
            yield tasks
    except ExceptionGroup as group:
        raise sole_error(group) from None


async def gather(work: Callable[[T], Awaitable[R]], items: Iterable[T], limit: int = 16) -> list[R]:
    """The results in order, with at most `limit` under way at once."""
    todo = list(items)
    if len(todo) == 1:
        return [await work(todo[0])]
    results: dict[int, R] = {}
    slots = anyio.Semaphore(limit)

    async def one(index: int) -> None:
        async with slots:
            results[index] = await work(todo[index])

    async with task_group() as tasks:
        for index in range(len(todo)):
            tasks.start_soon(one, index)
    return [results[index] for index in range(len(todo))]
