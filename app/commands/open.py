from agentfactory.app.cli.command import JSON, SESSION, Arg, Call, command
from agentfactory.app.commands.recipe_flags import RECIPE, options
from agentfactory.core.input import delivery
from agentfactory.core.model.session import Session
from agentfactory.core.sessions import creation, definitions

_PROMPT = Arg("--prompt", "its first turn, delivered once it is ready; - reads standard input", "TEXT")
_QUIET = Arg("-q --quiet", "print only the id")


def _prompt(call: Call) -> str | None:
    return None if call.args.prompt is None else call.text([call.args.prompt], delivery.MAX_PROMPT)


def pass_on_warnings(call: Call) -> None:
    while call.engine.warnings:
        call.warn(f"warning: {call.engine.warnings.pop()}")


def announce(call: Call, session: Session) -> None:
    pass_on_warnings(call)
    call.print(session.id if call.args.quiet else f"{session.id}  {session.name}")


@command(
    "open",
    "Start a session in the background",
    Arg("definition", "definitions or agents to open", times="*", completes="definition"),
    Arg("--name", "the session's name (default: the definition's, else the harness's)", "NAME"),
    _PROMPT,
    Arg("--resume", "go on with a conversation that af conversations lists, in its own folder", "ID"),
    *RECIPE,
    _QUIET,
    JSON,
    examples=[
        "af open --harness claude-code -C ~/src/api --name api",
        "af open --cmd 'npm run dev' --service --name web",
        "af open reviewer tester",
        "af open --harness codex --worktree --prompt 'fix the flaky test'",
        "af open --harness codex -- --search",
    ],
    passes_on=True,
)
async def open_(call: Call) -> None:
    """Prints the id and the name. Flags override a definition's fields, and ARGS reach the agent as they are.
    A name that is taken becomes NAME-2. af result has the answer to --prompt."""
    args, opened = call.args, []
    prompt = _prompt(call)
    for name in args.definition:
        await definitions.definition_or_agent(call.engine, name)
    for name in args.definition or [None]:
        opened.append(
            await creation.open(
                call.engine, name, name=args.name, prompt=prompt, resume=args.resume, **options(args)
            )
        )
        if not args.json:
            announce(call, opened[-1])
    if args.json:
        pass_on_warnings(call)
        call.json(opened[0].to_json() if len(opened) == 1 else [each.to_json() for each in opened])


@command(
    "fork",
    "Start a new session from another's conversation",
    SESSION,
    Arg("--name", "the new session's name (default: NAME-fork)", "NAME"),
    Arg(
        "--worktree", "give it a git worktree, with a copy of the files as they are now", "BRANCH", times="?"
    ),
    _PROMPT,
    _QUIET,
    JSON,
    examples=["af fork api", "af fork api --worktree --name api-redis --prompt 'try it with Redis instead'"],
)
async def fork(call: Call) -> None:
    """It has the same agent, settings, account and history, and the first session goes on untouched. Without
    --worktree the two share a folder."""
    from agentfactory.core.sessions import forks

    args = call.args
    session = await forks.fork(
        call.engine, args.session, name=args.name, worktree=args.worktree, prompt=_prompt(call)
    )
    if args.json:
        pass_on_warnings(call)
        call.json(session.to_json())
    else:
        announce(call, session)
