"""The full-screen workspace."""

import signal

import anyio

from agentfactory.app.workspace.app import Workspace
from agentfactory.core.fleet.engine import Engine


async def run_workspace(engine: Engine) -> None:
    """Runs until the user quits or the terminal goes away. The agents keep running afterwards."""
    app = Workspace(engine)
    await app.prepare()

    async def quit_on_signal() -> None:
        with anyio.open_signal_receiver(signal.SIGHUP, signal.SIGTERM) as signals:
            async for _ in signals:
                app.request_quit()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(quit_on_signal)
        await app.run_async()
        await app.saved.save()
        tasks.cancel_scope.cancel()
    if app.failure:
        raise app.failure
