import os

from agentfactory.app.cli.command import Arg, Call, command
from agentfactory.core.model.errors import UsageError

TOOLSETS = ("af", "mux")


@command(
    "mcp",
    "Serve af's tools to an agent, over standard input and output",
    Arg(
        "--toolset",
        "af (the default), or mux for Agent Mux's tools",
        "NAME",
        default="af",
        completes=TOOLSETS,
    ),
    examples=["claude mcp add af -- af mcp", "af mcp --toolset mux"],
    unfit_for_bar=lambda _: "give an agent the tools with open --mcp",
)
async def mcp(call: Call) -> None:
    """An MCP client starts this. The af toolset cannot kill, remove, define or answer a dialog. That guards
    against accidents only: an agent with a shell can run all of af."""
    if call.args.toolset not in TOOLSETS:
        raise UsageError(f"{call.args.toolset!r} is not a toolset; choose {' or '.join(TOOLSETS)}")
    from agentfactory.app.mcp.af_tools import AfTools
    from agentfactory.app.mcp.mux_tools import MuxTools
    from agentfactory.app.mcp.server import Server

    call.engine.prompter = None  # standard input is the client's
    toolset = MuxTools if call.args.toolset == "mux" else AfTools
    await Server(toolset(call.engine)).run_stdio_async()


@command(
    "skill",
    "Print the guide that teaches an agent to delegate with af",
    Arg("--install", "add it to the current repository"),
    examples=["af skill", "af skill --install"],
    needs_engine=False,
)
async def skill(call: Call) -> None:
    """--install writes it under .claude/skills and .agents/skills, and adds a few lines on the roles to
    AGENTS.md or CLAUDE.md. It overwrites nothing."""
    from agentfactory.app.skill import guide, install

    if not call.args.install:
        call.print(guide().rstrip("\n"))
        return
    for verb, path in install():
        call.print(f"{verb} {os.path.relpath(path)}")
