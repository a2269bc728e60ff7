"""Binding the actions in the table of keys to the methods that carry them out."""

from collections.abc import Awaitable, Callable
from functools import cache, partial
from types import FunctionType
from typing import Any, TypeVar

from agentfactory.app.workspace.keyboard.keys import KEYS

Handler = Callable[[], Awaitable[object] | None]
Method = Callable[[Any], Awaitable[object] | None]
M = TypeVar("M", bound=Method)

_ACTIONS: dict[Method, str] = {}


def handles(action: str) -> Callable[[M], M]:
    """Makes a method the handler of an action. A subclass's handler replaces its base class's."""
    if action not in KEYS:
        raise LookupError(f"the table of keys has no action {action!r}")

    def register(method: M) -> M:
        _ACTIONS[method] = action
        return method

    return register


@cache
def declared_handlers(owner: type) -> dict[str, Method]:
    """The class's handlers by action, inherited ones included."""
    members = [member for base in reversed(owner.__mro__) for member in vars(base).values()]
    return {_ACTIONS[each]: each for each in members if isinstance(each, FunctionType) and each in _ACTIONS}


def handlers_of(*owners: object) -> dict[str, Handler]:
    """The objects' handlers by action, ready to call."""
    handlers: dict[str, Handler] = {}
    for owner in owners:
        cls: type = type(owner)
        handlers |= {action: partial(method, owner) for action, method in declared_handlers(cls).items()}
    return handlers
