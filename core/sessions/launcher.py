"""Turns a recipe into a running pane."""

import os
import shlex
from collections.abc import Sequence

import msgspec

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.harness import template
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.errors import AfError, NotFoundError, UsageError
from agentfactory.core.model.pane import FIRST_SIZE
from agentfactory.core.model.recipe import Recipe
from agentfactory.core.sessions.names import free_names, name_key
from agentfactory.core.shell.scripts import write

MAX_VALUE = 120_000  # Linux passes no argument or variable longer than 128 KiB
# They describe the caller's terminal. Without TMUX, an agent's own tmux commands miss af's server.
TERMINAL_VARIABLES = (
    "TMUX TMUX_PANE STY ZELLIJ TERM_PROGRAM TERM_PROGRAM_VERSION TERM_SESSION_ID"
    " LC_TERMINAL ITERM_SESSION_ID KITTY_WINDOW_ID WEZTERM_PANE VTE_VERSION"
)
_NOT_INHERITED = f"{TERMINAL_VARIABLES} COLUMNS LINES OLDPWD SHLVL"


class AlreadyRunningError(AfError):
    """A session cannot be started again while it runs."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is already running; see it with af attach or af peek")


def _command(harness: Harness, recipe: Recipe, folder: str, args: str) -> str:
    spec = recipe.spec
    fields: template.Fields = {
        "Name": spec.name,
        "Harness": spec.harness,
        "Model": spec.model,
        "WorkDir": spec.work_dir,
        "FilesDir": f"{folder}/files",
        "Config": spec.config,
        "Env": harness.env | spec.env,
        "Args": args,
        "Effort": spec.effort,
        "Autonomous": spec.autonomous,
        "Conversation": recipe.conversation,
        "Resume": recipe.resumed,
        "Mcp": f"{folder}/bin/af" if spec.mcp else "",
    }
    for flag in ("Effort", "Mcp"):
        if fields[flag] and f".{flag}" not in harness.command:
            raise UsageError(f"harness {spec.harness} has no use for --{flag.lower()}; leave it out")
    try:
        command = template.render(harness.command, fields).strip()
    except template.TemplateError as error:
        raise AfError(f"harness {spec.harness}: {error}; fix its command in the config") from None
    if not command:
        raise UsageError(f"harness {spec.harness} has nothing to run; give --cmd")
    return f"{command} {args}" if args and ".Args" not in harness.command else command


def _launch_script(engine: Engine, host_sessions: HostSessions, recipe: Recipe, harness: Harness) -> str:
    """The last part of the file that the pane runs. It holds the environment, so it removes itself."""
    folder, host = host_sessions.session_folder(recipe.id), host_sessions.host
    identity = {
        "AF_SESSION_ID": recipe.id,
        "AF_SESSION_NAME": recipe.spec.name,
        "AF_SOCKET": host.socket,
        "AF_DATA_DIR": host.data_dir,
        "AF_HOOK": f"{folder}/bin/af-hook",
    }
    env = {"COLORTERM": "truecolor"} | harness.env | recipe.spec.env | identity
    for name, value in (*env.items(), ("the command", recipe.command)):
        if len(value.encode()) > MAX_VALUE or "\0" in value:
            raise UsageError(f"{name} is over {MAX_VALUE:,} bytes or holds a NUL; pass it in a file")
    return (
        f"unset {_NOT_INHERITED} {' '.join(sorted(engine.catalog.markers()))}\n"
        'export TERM="$af_term"\n'
        + "".join(f"command export {name}={shlex.quote(value)}\n" for name, value in env.items())
        + f'export PATH={shlex.quote(f"{folder}/bin")}":${{PATH:-/usr/bin:/bin}}"\n'
        f"cd {shlex.quote(recipe.spec.work_dir)} || exit 126\n"
        f"exec /bin/sh -c {shlex.quote(recipe.command)}\n"
    )


def _functions(
    engine: Engine, host_sessions: HostSessions, recipe: Recipe, harness: Harness
) -> dict[str, str]:
    host, folder = host_sessions.host, shlex.quote(host_sessions.session_folder(recipe.id))
    session_script = runner.compose(
        host, "sessions/session", id=recipe.id, log_cap=engine.settings.logs.cap, af_command=host.af_command
    )
    files = {
        "recipe.json": msgspec.json.encode(recipe).decode(),
        "session.sh": f"#!/bin/sh\n{session_script}",
    } | {f"files/{name}": text for name, text in harness.files.items()}
    folders = {os.path.dirname(f"files/{name}") for name in harness.files} - {"files"}
    steps = [f"mkdir -p {shlex.quote(name)}" for name in folders]
    steps += [
        f"{write(f'{name}.new', text)} && mv {shlex.quote(f'{name}.new')} {shlex.quote(name)}"
        for name, text in files.items()
    ]
    opening = f'af_term=$TERM\n/bin/sh {folder}/session.sh record start "$$ $PPID"\nrm -f {folder}/launch {folder}/screen\n'
    closing = _launch_script(engine, host_sessions, recipe, harness)
    return {
        "write_files": " && ".join(steps),
        "write_launch": f"printf %s {shlex.quote(opening)} && {host.environment()} &&"
        f' echo "umask $user_umask" && printf %s {shlex.quote(closing)}',
    }


async def launch(
    engine: Engine,
    host_sessions: HostSessions,
    recipe: Recipe,
    *,
    again: bool = False,
    only_copy: bool = False,
    args: Sequence[str] | None = None,
) -> SessionHandle:
    """Starts the recipe under the first free name. `again` reuses a finished session's id, log and events.

    `args` are given to the agent in place of the recipe's, this once.
    With `only_copy` it refuses while a process of the earlier run is left.
    """
    words = shlex.join(recipe.spec.args if args is None else args)
    await host_sessions.host.connect()
    harness = engine.catalog.get(recipe.spec.harness)
    async for name in free_names(host_sessions, recipe.spec.project, recipe.spec.name, recipe.id):
        final = msgspec.structs.replace(
            recipe,
            spec=msgspec.structs.replace(recipe.spec, name=name),
            log_path=host_sessions.log_path(recipe.id),
        )
        final.command = _command(harness, final, host_sessions.session_folder(recipe.id), words)
        reply = await runner.run(
            host_sessions.host,
            "sessions/open",
            **_functions(engine, host_sessions, final, harness),
            id=recipe.id,
            work_dir=recipe.spec.work_dir,
            name_key=name_key(recipe.spec.project, name),
            width=FIRST_SIZE[0],
            height=FIRST_SIZE[1],
            again=again,
            only_copy=only_copy,
            needs_exec=engine.catalog.has_own_hooks(recipe.spec.harness),
        )
        if reply.word != "taken":
            break
    match reply.word:
        case "no-folder" if again:
            advice = f"put it back, or forget the session with af rm {recipe.id}"
            raise runner.no_folder(host_sessions.host, recipe.spec.work_dir, advice)
        case "no-folder":
            raise runner.no_folder(host_sessions.host, recipe.spec.work_dir)
        case "removed":
            raise NotFoundError(f"session {recipe.id} has been removed")
        case "survivors":
            raise AfError(
                f"its earlier run has left processes running ({', '.join(reply.detail.split()[:10])});"
                f" to start it again all the same, use af resume {recipe.id}"
            )
        case "running":
            raise AlreadyRunningError(recipe.spec.name)
    await host_sessions.refresh_announced(final)
    return SessionHandle(host_sessions, recipe.id)
