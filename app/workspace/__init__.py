"""The full-screen workspace."""

from agentfactory.core.errors import AfError
from agentfactory.core.fleet.engine import Engine


async def run_workspace(engine: Engine) -> None:
    raise AfError("the workspace is not available")
