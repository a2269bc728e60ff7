"""Handing the user's terminal to a session, or to a shell beside it."""

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.errors import AfError
from agentfactory.core.text.display import one_line


def refuse_inside_session(engine: Engine, what: str) -> None:
    if engine.caller.session:
        raise AfError(f"{what} cannot run inside a session; detach first (C-b d), or use af peek and af send")


def detach_keys(caller: Caller) -> str:
    """Inside the user's own tmux, the prefix has to get past that one first."""
    return "C-b C-b d" if caller.inside_tmux else "C-b d"


def attach_script(handle: SessionHandle, caller: Caller) -> str:
    handle.require_live()
    return runner.compose(
        handle.host,
        "terminal/attach",
        id=handle.id,
        hint=f" {detach_keys(caller)} detaches and leaves it running",
    )


async def attach(engine: Engine, session: str) -> int:
    """Returns tmux's exit code once the user has detached."""
    refuse_inside_session(engine, "attach")
    handle = await find(engine, session)
    return await handle.host.terminal(attach_script(handle, engine.caller))


async def shell(handle: SessionHandle) -> int:
    """The user's shell on their terminal, in the session's folder and on its host."""
    host, folder = handle.host, handle.session.work_dir
    await host.connect()
    greeting = one_line(f"{handle.session.address} works in {folder}. Exit this shell to go back.", 1000)
    return await host.terminal(runner.compose(host, "terminal/shell", folder=folder, greeting=greeting))
