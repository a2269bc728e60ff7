"""The conversations that agents have stored on a host, whoever began them."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from agentfactory.core.fleet import runner
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import AfError, NotFoundError, UsageError
from agentfactory.core.model.recipe import Definition
from agentfactory.core.model.session import timestamp
from agentfactory.core.text.display import one_line
from agentfactory.core.text.fields import decode_object

MOST = 100  # for each harness
_ID = r"\w[\w.-]{0,127}"


class Conversation(Struct, frozen=True):
    id: str
    harness: str
    title: str
    at: float  # when it last changed, on its host's clock
    work_dir: str
    host: str
    file: str = ""
    process: str = ""  # the id of one that has it open, where that was asked and could be told

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("id", "harness", "title", "at", "work_dir", "host")}
        return fields | {"at": timestamp(self.at)}


def _unescaped(text: str) -> str:
    """The inside of a JSON string, which may run on past its quote or stop in mid-escape."""
    whole = re.match(r'(?:[^"\\\0-\x1f]|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])*', text)
    assert whole
    return str((decode_object(f'{{"text": "{whole[0]}"}}') or {}).get("text", ""))


def parse_rows(text: str, harness: str, host: str) -> Iterator[Conversation]:
    """What `stored.sh` prints. A conversation with no title has had no prompt, and cannot be resumed."""
    opened = {file: pid for pid, file in re.findall(r"(?m)^open\t(\d+)\t(.+)$", text)}
    for found in re.finditer(rf"(?ma)^({_ID})\t(\d{{1,10}})\t(.*?)\t(.*?)\t(.*)$", text):
        conversation, at, file, folder, title = found.groups()
        if title := one_line(_unescaped(title), 200):
            yield Conversation(
                conversation, harness, title, int(at), _unescaped(folder), host, file, opened.get(file, "")
            )


async def _list(
    engine: Engine,
    host_sessions: HostSessions,
    name: str,
    *,
    work_dir: str = "",
    conversation: str = "",
    env: Mapping[str, str] | None = None,
) -> list[Conversation]:
    harness, host = engine.catalog.get(name), host_sessions.host
    variables = harness.env | dict(env or {})
    reply = await runner.query(
        host,
        "sessions/stored",
        work_dir=work_dir,
        conversation=conversation or "*",
        limit=MOST,
        binary=re.escape(harness.binary) if conversation and harness.conversation else "",
        print_environment=host.environment(),
        own_environment="".join(f"export {key}={shlex.quote(value)}\n" for key, value in variables.items()),
        list_stored=harness.stored,
        find_files=harness.conversation.find if harness.conversation else "",
    )
    if reply.word == "no-folder":
        raise runner.no_folder(host, work_dir, "give another with -C")
    return list(parse_rows(reply.text, name, host.name))


async def _sessions_by_conversation(host_sessions: HostSessions) -> dict[str, SessionHandle]:
    """By the id and by each file of their conversations. A live session wins."""
    for live in (True, False):
        await host_sessions.cache.load(live=live)
    await host_sessions.refresh()
    handles = [SessionHandle(host_sessions, each) for each in host_sessions.records]
    return {
        key: handle
        for handle in sorted(handles, key=lambda handle: handle.record.live)
        for key in (handle.conversation, handle.state.conversation.path, *handle.state.conversation.earlier)
        if key
    }


def _harnesses(engine: Engine) -> list[str]:
    return [name for name in engine.catalog.names() if engine.catalog.get(name).stored]


async def conversations(
    engine: Engine, work_dir: str | None = None, *, host: str | None = None
) -> list[Conversation]:
    """Those that no session of af's has, the latest first. They are of one folder or, with none, of all."""
    host_sessions = engine.on_host(host)
    known = await _sessions_by_conversation(host_sessions)
    folder = "" if work_dir is None else host_sessions.host.absolute(work_dir)
    lists = await gather(lambda name: _list(engine, host_sessions, name, work_dir=folder), _harnesses(engine))
    # A harness of the user's may keep its conversations where a built-in one does.
    found = {each.id: each for listed in reversed(lists) for each in reversed(listed)}
    new = [each for each in found.values() if each.id not in known and each.file not in known]
    return sorted(new, key=lambda each: -each.at)


async def to_take_over(engine: Engine, spec: Definition, conversation: str) -> Conversation:
    """The stored conversation with this id, if a session with this spec can go on with it alone."""
    host_sessions = engine.on_host(spec.host)
    if not re.fullmatch(_ID, conversation, re.A):
        raise UsageError(
            f"{one_line(conversation, 60)!r} is no conversation's id; af conversations lists them"
        )
    if spec.worktree is not None:
        raise UsageError(
            "a conversation goes on in its own folder; take it over, then use af fork --worktree"
        )
    if spec.harness and not engine.catalog.get(spec.harness).stored:
        raise UsageError(
            f"af cannot find the conversations of harness {spec.harness}; give its own flag after --"
        )
    known = await _sessions_by_conversation(host_sessions)
    lists = await gather(
        lambda name: _list(engine, host_sessions, name, conversation=conversation, env=spec.env),
        [spec.harness] if spec.harness else _harnesses(engine),
    )
    found = next((each for listed in lists for each in listed if each.id == conversation), None)
    if owner := known.get(conversation):
        advice = "af attach or af fork" if owner.record.live else "af resume"
        raise AfError(f"session {owner.id} ({owner.record.name}) has that conversation; use {advice}")
    if not found:
        whose = f" of {spec.harness}" if spec.harness else ""
        raise NotFoundError(
            f"no conversation {conversation}{whose}{host_sessions.host.where}; af conversations --all lists them"
        )
    if found.process:
        raise AfError(
            f"process {found.process} still has that conversation open; quit the agent there, and try again in a minute"
        )
    # Some agents go on in the first folder without a word, wherever they are started.
    if spec.work_dir:
        folder = host_sessions.host.absolute(spec.work_dir)
        if not await _list(
            engine, host_sessions, found.harness, work_dir=folder, conversation=conversation, env=spec.env
        ):
            raise UsageError(f"that conversation belongs to {found.work_dir}; leave out -C")
    return found
