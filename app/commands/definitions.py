from agentfactory.app.cli import render
from agentfactory.app.cli.command import JSON, QUIET, Arg, Call, command
from agentfactory.app.commands.open import announce
from agentfactory.app.commands.recipe_flags import RECIPE, options, pair
from agentfactory.core.model.recipe import Definition
from agentfactory.core.sessions import creation, definitions
from agentfactory.core.text.display import short_path

NAME = Arg("name", "the definition's name", completes="definition")


@command(
    "define",
    "Save a way to open a session, or change one",
    NAME,
    *RECIPE,
    Arg("--config", "set a value for the harness's template; may be repeated", "K=V", pair, times="*"),
    Arg("--from", "start from this session's recipe", "SESSION", completes="session"),
    Arg("--open", "open it too"),
    QUIET,
    examples=[
        "af define reviewer --harness claude-code --model opus -C ~/src/api",
        "af define copy --from api --open",
    ],
    passes_on=True,
)
async def define(call: Call) -> None:
    """Only the fields given change."""
    args = call.args
    given = options(args)
    given["config"] = dict(args.config or ())
    await definitions.define(call.engine, args.name, source=getattr(args, "from"), **given)
    if args.open:
        announce(call, await creation.open(call.engine, args.name))
    else:
        call.say(f"defined {args.name}")


def _row(definition: Definition) -> render.Row:
    return {
        "NAME": (definition.name, "bold"),
        "HARNESS": definition.harness,
        "MODEL": definition.model,
        "HOST": definition.host,
        "SERVICE": "yes" if definition.service else "",
        "WORKDIR": short_path(definition.work_dir),
        "COMMAND": definition.config.get("cmd", ""),
    }


@command("defs", "List the definitions", JSON, examples=["af defs --json"])
async def defs(call: Call) -> None:
    """The JSON includes the values of `env`."""
    found = await definitions.defs(call.engine)
    if call.args.json:
        return call.json([each.to_json() for each in found])
    if not found:
        return call.print("No definitions. Save one with af define NAME.")
    return render.table(call, [_row(each) for each in found])


@command("rm-def", "Remove a definition", NAME, QUIET, examples=["af rm-def reviewer"], destructive=True)
async def rm_def(call: Call) -> None:
    await definitions.rm_def(call.engine, call.args.name)
    call.say(f"removed {call.args.name}")
