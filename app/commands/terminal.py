"""The commands that take over the terminal."""

import os

from agentfactory.app.cli import table
from agentfactory.app.cli.command import LIVE, Arg, Call, command
from agentfactory.app.cli.table import AGENT
from agentfactory.app.commands.open import pass_on_warnings
from agentfactory.app.commands.recipe_flags import WORKDIR
from agentfactory.core.daemon_client import control
from agentfactory.core.fleet.finder import find
from agentfactory.core.model.errors import AfError
from agentfactory.core.sessions import shortcut
from agentfactory.core.terminal import handover


def _need_terminal(what: str, instead: str) -> None:
    if not (os.isatty(0) and os.isatty(1)):
        raise AfError(f"{what} needs a terminal; {instead}")


async def _attach(call: Call, reference: str) -> int:
    handle = await find(call.engine, reference)
    handle.require_live()
    _need_terminal("attach", f"{handle.record.name} is running, so use af peek and af send")
    if call.engine.caller.inside_tmux:
        call.warn(f"you are inside tmux, so detach with {handover.detach_keys(call.engine.caller)}")
    await control.start(call.engine.settings, "watch")
    return await handle.host.terminal(await handover.attach_script(call.engine, handle), last=True)


@command(
    "dashboard",
    "Open the workspace, as af alone does",
    examples=["af"],
    unfit_for_bar=lambda _: "you are in it",
)
async def dashboard(call: Call) -> None:
    """Press ? there for the keys. Quitting leaves every agent running."""
    handover.refuse_inside_session(call.engine, "the workspace")
    _need_terminal("the workspace", "use af status")
    from agentfactory.app.workspace import run_workspace

    await run_workspace(call.engine)


@command(
    "demo",
    "Open the workspace on scripted agents",
    examples=["af demo"],
    needs_engine=False,
    unfit_for_bar=lambda _: "quit, then run af demo",
)
async def demo(call: Call) -> None:
    """It needs no key and no network, has a tmux server and a data folder of its own, and removes both."""
    _need_terminal("the demo", "run it in one")
    from agentfactory.app.demo.fleet import demo_fleet
    from agentfactory.app.workspace import run_workspace

    async with demo_fleet() as engine:
        await run_workspace(engine)


@command(
    AGENT,
    "Attach to this folder's session of an agent, opening it if need be",
    Arg("--new", "open another even if there is one"),
    WORKDIR,
    Arg("--name", "the session's name (default: AGENT-folder)", "NAME"),
    Arg("--host", "where to run it", "HOST", completes="host"),
    examples=["af claude", "af --new -C ~/src/api codex --search"],
    passes_on=True,
    unfit_for_bar=lambda args: f"no command {args.rest[0]!r}; press o to open an agent",
)
async def handle(call: Call) -> int:
    """AGENT is a definition, or an agent's program such as claude or codex. ARGS reach it as they are."""
    args = call.args
    word, *rest = args.rest
    await shortcut.by_word(call.engine, word, table.MODULES)
    handover.refuse_inside_session(call.engine, f"af {word}")
    session, new = await shortcut.find_or_open(
        call.engine, word, rest, new=bool(args.new), name=args.name, work_dir=args.workdir, host=args.host
    )
    pass_on_warnings(call)
    if rest and not new:
        call.warn(
            f"{session.name} is already running, so the arguments were not used; give --new to start another"
        )
    return await _attach(call, session.id)


@command(
    "attach",
    "Give a session your whole terminal",
    LIVE,
    examples=["af attach api"],
    unfit_for_bar=lambda _: "press a to attach",
)
async def attach(call: Call) -> int:
    """C-b d detaches and leaves it running. Inside your own tmux that is C-b C-b d."""
    handover.refuse_inside_session(call.engine, "attach")
    return await _attach(call, call.args.session)
