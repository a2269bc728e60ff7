"""Handing the user's terminal to a session, or to a shell beside it."""

from agentfactory.core.fleet import runner, ssh_agent
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.model.errors import AfError
from agentfactory.core.terminal import colours
from agentfactory.core.text.display import one_line


def refuse_inside_session(engine: Engine, what: str) -> None:
    if engine.caller.session:
        raise AfError(f"{what} cannot run inside a session; detach first (C-b d), or use af peek and af send")


def detach_keys(caller: Caller) -> str:
    """Inside the user's own tmux, the prefix has to get past that one first."""
    return "C-b C-b d" if caller.inside_tmux else "C-b d"


async def attach_script(engine: Engine, handle: SessionHandle) -> str:
    handle.require_live()
    style = await colours.own(engine) or ""
    return runner.compose(
        handle.host,
        "terminal/attach",
        id=handle.id,
        hint=f" {detach_keys(engine.caller)} detaches and leaves it running",
        colours=style,
        light=colours.is_light(style),
        as_defaults=colours.as_defaults(style),
        print_environment=ssh_agent.login_environment(handle.host, engine.caller),
    )


async def attach(engine: Engine, session: str) -> int:
    """Returns tmux's exit code once the user has detached."""
    refuse_inside_session(engine, "attach")
    handle = await find(engine, session)
    await colours.learn(engine)  # they may have changed since this process last asked
    return await handle.host.terminal(await attach_script(engine, handle))


async def shell(handle: SessionHandle) -> int:
    """The user's shell on their terminal, in the session's folder and on its host."""
    host, folder = handle.host, handle.session.work_dir
    await host.connect()
    greeting = one_line(f"{handle.session.address} works in {folder}. Exit this shell to go back.", 1000)
    return await host.terminal(runner.compose(host, "terminal/shell", folder=folder, greeting=greeting))
