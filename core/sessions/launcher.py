"""Turns a recipe into a running pane."""

import os
import shlex
from collections.abc import Sequence

import msgspec

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.errors import AfError, NotFoundError, UsageError
from agentfactory.core.model.pane import FIRST_SIZE
from agentfactory.core.model.recipe import Recipe
from agentfactory.core.sessions import watcher
from agentfactory.core.sessions.command import WRAPPER_FILE, Command, account_variables, build
from agentfactory.core.sessions.names import free_names, name_key
from agentfactory.core.shell.scripts import write
from agentfactory.core.terminal import colours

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


def _environment(
    engine: Engine, host_sessions: HostSessions, recipe: Recipe, harness: Harness, command: Command
) -> str:
    """The lines of `sh` that turn the inherited environment into the session's."""
    folder, host = host_sessions.session_folder(recipe.id), host_sessions.host
    identity = {
        "AF_SESSION_ID": recipe.id,
        "AF_SESSION_NAME": recipe.spec.name,
        "AF_SOCKET": host.socket,
        "AF_DATA_DIR": host.data_dir,
        "AF_HOOK": f"{folder}/bin/af-hook",
    }
    env = {"COLORTERM": "truecolor"} | harness.env | recipe.spec.env | identity
    for name, value in (*env.items(), ("the command", command.text + command.script)):
        if len(value.encode()) > MAX_VALUE or "\0" in value:
            raise UsageError(f"{name} is over {MAX_VALUE:,} bytes or holds a NUL; pass it in a file")
    return (
        f"unset {_NOT_INHERITED} {' '.join(sorted(engine.catalog.markers()))}\n"
        'export TERM="$af_term"\n'
        + "".join(f"command export {name}={shlex.quote(value)}\n" for name, value in env.items())
        + "".join(f"{word}; export {word.partition('=')[0]}\n" for word in command.account)
        + f'export PATH={shlex.quote(f"{folder}/bin")}":${{PATH:-/usr/bin:/bin}}"\n'
    )


def _write_files(
    engine: Engine, host_sessions: HostSessions, recipe: Recipe, harness: Harness, command: Command
) -> str:
    host = host_sessions.host
    session_script = runner.compose(
        host, "sessions/session", id=recipe.id, log_cap=engine.settings.logs.cap, af_command=host.af_command
    )
    files = {
        "recipe.json": msgspec.json.encode(recipe).decode(),
        "session.sh": f"#!/bin/sh\n{session_script}",
        "watch.sh": watcher.script(host, recipe, harness),
    } | {f"files/{name}": text for name, text in harness.files.items()}
    folders = {os.path.dirname(f"files/{name}") for name in harness.files} - {"files"}
    steps = [f"mkdir -p {shlex.quote(name)}" for name in folders]
    steps += [
        f"{write(f'{name}.new', text)} && mv {shlex.quote(f'{name}.new')} {shlex.quote(name)}"
        for name, text in files.items()
    ]
    if command.script:
        steps += [write(WRAPPER_FILE, command.script), f"chmod 700 {WRAPPER_FILE}"]
    return " && ".join([*steps, *host_sessions.notify_url.restoring()])


def _write_launch(host_sessions: HostSessions, recipe: Recipe) -> str:
    """Prints the file that the pane runs. It holds the environment, so it removes itself."""
    folder = shlex.quote(host_sessions.session_folder(recipe.id))
    opening = (
        f'/bin/sh {folder}/session.sh record start "$$ $PPID announce"\n'
        f"rm -f {folder}/launch {folder}/screen\n"
        "af_term=$TERM\n"
    )
    closing = (
        f"[ ! -e {folder}/account ] || . {folder}/account\n"
        f"cd {shlex.quote(recipe.spec.work_dir)} || exit 126\n"
        f"exec /bin/sh -c {shlex.quote(recipe.command)}\n"
    )
    return (
        f'printf \'%s\\n\' {shlex.quote(opening)} "$environment" "umask $user_umask" {shlex.quote(closing)}'
    )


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
    await host_sessions.notify_url.update()
    harness = engine.catalog.get(recipe.spec.harness)
    style = await colours.for_new_session(engine)
    async for name in free_names(host_sessions, recipe.spec.project, recipe.spec.name, recipe.id):
        final = msgspec.structs.replace(
            recipe,
            spec=msgspec.structs.replace(recipe.spec, name=name),
            log_path=host_sessions.log_path(recipe.id),
        )
        command = build(harness, final, host_sessions.session_folder(recipe.id), words)
        final.command = command.text
        reply = await host_sessions.run_announcing(
            final,
            "sessions/open",
            print_environment=host_sessions.host.environment(),
            own_environment=_environment(engine, host_sessions, final, harness, command),
            account_variables=" ".join(account_variables(harness)),
            account_of=recipe.forked_from.session if recipe.forked_from else recipe.id,
            write_files=_write_files(engine, host_sessions, final, harness, command),
            write_launch=_write_launch(host_sessions, final),
            work_dir=recipe.spec.work_dir,
            name_key=name_key(recipe.spec.project, name),
            width=FIRST_SIZE[0],
            height=FIRST_SIZE[1],
            colours=style,
            light=colours.is_light(style),
            again=again,
            only_copy=only_copy,
            needs_exec=bool(command.script) or engine.catalog.has_own_hooks(recipe.spec.harness),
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
    if reply.detail == "locked-keychain":
        engine.warnings.add(
            "af's tmux server was started over SSH, so agents cannot read the keychain and may be logged out;"
            " close every session, then resume them from here"
        )
    return SessionHandle(host_sessions, recipe.id)
