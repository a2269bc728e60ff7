from agentfactory.app.cli import render, table
from agentfactory.app.cli.command import JSON, Arg, Call, command
from agentfactory.core.model.errors import SetupError, UsageError

SHELLS = ("bash", "zsh", "fish")


@command(
    "doctor", "Check the environment, and say how to fix it", JSON, examples=["af doctor"], needs_engine=False
)
async def doctor(call: Call) -> None:
    from agentfactory.core.doctor.checks import doctor

    checks = await doctor(
        socket=call.args.socket, data_dir=call.args.data_dir, prompter=call.prompter, tell=call.warn
    )
    failed = [check.name for check in checks if not check.ok]
    if call.args.json:
        call.json({"ok": not failed, "checks": checks})
    else:
        marks = {True: ("ok", "green"), False: ("FAIL", "red")}
        render.table(
            call, [{"RESULT": marks[each.ok], "CHECK": each.name, "DETAIL": each.detail} for each in checks]
        )
    if failed:
        raise SetupError(f"failed checks: {', '.join(failed)}; each says how to fix it")


@command(
    "completion",
    "Print a shell's completion script",
    Arg("shell", "bash, zsh or fish", completes=SHELLS),
    examples=[
        """echo 'eval "$(af completion bash)"' >> ~/.bashrc""",
        "echo 'source <(af completion zsh)' >> ~/.zshrc",
        "af completion fish > ~/.config/fish/completions/af.fish",
    ],
    needs_engine=False,
)
async def completion(call: Call) -> None:
    """It completes commands, flags, sessions, definitions, harnesses, hosts and projects. In zsh it must come
    after compinit."""
    from agentfactory.app.cli.completion_scripts import SCRIPTS

    if call.args.shell not in SHELLS:
        raise UsageError(f"no completion for {call.args.shell!r}; choose bash, zsh or fish")
    call.write(SCRIPTS[call.args.shell].encode())


@command("version", "Print af's version", examples=["af version"], needs_engine=False)
async def version(call: Call) -> None:
    from importlib.metadata import version

    call.print(f"af {version('agentfactory')}")


@command(
    "help",
    "Explain af, or one command",
    Arg("command", "a command's name", times="*"),
    examples=["af help send"],
    needs_engine=False,
)
async def help_(call: Call) -> None:
    from agentfactory.app.cli import help

    name = " ".join(call.args.command)
    if not name:
        call.print(help.overview())
    elif name in table.MODULES:
        call.print(help.manual(table.load(name)))
    elif choices := table.subcommands(name):
        call.print(help.summaries([f"{name} {choice}" for choice in choices]))
    else:
        raise UsageError(f"no command {name!r}; af help lists them")
