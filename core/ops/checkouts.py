"""The git checkout that a session runs in."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agentfactory.core.errors import UsageError
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.site import Site
from agentfactory.core.model import Recipe


@asynccontextmanager
async def prepared(engine: Engine, site: Site, recipe: Recipe) -> AsyncIterator[None]:
    """Wraps a session's first launch."""
    if recipe.spec.worktree is not None:
        raise UsageError("--worktree is not available")
    yield
