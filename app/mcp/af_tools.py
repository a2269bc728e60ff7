"""The default toolset. It guards against accidents: nothing here kills, removes, defines or approves."""

from collections.abc import Awaitable
from typing import Annotated, Literal

from pydantic import Field

from agentfactory.app.mcp.server import ARRANGES, DRIVES, ENDS, READS, Json, Toolset, tool
from agentfactory.core.history import messages
from agentfactory.core.input import delivery, interrupts, signals
from agentfactory.core.logs import log_text, screens
from agentfactory.core.model.errors import UsageError
from agentfactory.core.monitor import overview, waits
from agentfactory.core.sessions import creation, definitions, termination
from agentfactory.core.text.masking import MASK
from agentfactory.core.turns import delegation, results
from agentfactory.core.turns.turn import Turn
from agentfactory.core.usage import report

# Common clients give up on a call after 60 s, and would then never learn the turn's id.
DEFAULT_WAIT, LONGEST_WAIT = 50, 600
MAX_LOG = 16 << 20
MAX_MESSAGES = 1000

Reference = Annotated[str, Field(description="A session's id, its name, or HOST:NAME")]
Seconds = Annotated[float, Field(ge=0, description=f"How long to wait; at most {LONGEST_WAIT}")]


def _patience(seconds: float) -> float:
    return min(seconds or DEFAULT_WAIT, LONGEST_WAIT)


def _turn_json(turn: Turn, *, timed_out: bool = False) -> Json:
    """A turn without its prompt, which the caller wrote and would only pay tokens to read again."""
    return {key: value for key, value in turn.to_json().items() if key != "prompt"} | {"timed_out": timed_out}


async def _outcome(pending: Awaitable[Turn]) -> Json:
    try:
        return _turn_json(await pending)
    except delegation.TurnTimedOutError as error:
        return _turn_json(error.turn, timed_out=True) | {"screen": error.screen}
    except delegation.NoResultError as error:
        if error.turn.open:
            return _turn_json(error.turn)
        raise


class AfTools(Toolset):
    instructions = (
        "AgentFactory runs other coding agents, of any vendor, here or on other hosts. To delegate: af_open a"
        " session, af_ask it one self-contained task that begins with the line ROLE: EXECUTOR, check the files"
        " that it changed, then af_close it. If your own prompt begins with ROLE: EXECUTOR, do the work yourself."
    )

    @tool(READS)
    async def af_status(
        self, all: Annotated[bool, Field(description="Include finished sessions")] = False
    ) -> list[Json]:
        """List the sessions, each with its id, name, host, folder, parent and status: starting, working,
        idle, awaiting-input (see its reason and question), done, exited or failed."""
        return [each.to_json() for each in await overview.status(self.engine, all=all)]

    @tool(READS)
    async def af_defs(self) -> list[Json]:
        """List the saved definitions that af_open can start. The values of env are masked."""
        found = await definitions.defs(self.engine)
        return [each.to_json() | {"env": dict.fromkeys(each.env, MASK)} for each in found]

    @tool(DRIVES)
    async def af_open(
        self,
        definition: Annotated[str, Field(description="A saved definition, from af_defs")] = "",
        name: Annotated[str, Field(description="A name that is taken becomes NAME-2")] = "",
        harness: Annotated[str, Field(description="claude-code, codex, opencode, gemini, pi and so on")] = "",
        cmd: Annotated[
            str, Field(description="A shell command; with a harness, it replaces that agent's program")
        ] = "",
        model: Annotated[str, Field(description="The agent's model")] = "",
        workdir: Annotated[str, Field(description="The folder to run in")] = "",
        host: Annotated[str, Field(description="A configured host; this machine by default")] = "",
        project: Annotated[str, Field(description="An existing project to join")] = "",
        prompt: Annotated[str, Field(description="Its first task; af_result has the answer")] = "",
        worktree: Annotated[
            bool | str, Field(description="Run in a new git worktree: true, or the new branch's name")
        ] = False,
    ) -> Json:
        """Start an agent or a command in a new session, from a definition, a harness or a cmd. Returns the
        session at once, with `turn` if a prompt was given. Its permission dialogs are the user's to answer."""
        session = await creation.open(
            self.engine,
            definition or None,
            name=name or None,
            prompt=prompt or None,
            harness=harness or None,
            cmd=cmd or None,
            model=model or None,
            work_dir=workdir or None,
            host=host or None,
            project=project or None,
            worktree="" if worktree is True else worktree or None,
        )
        first = {"turn": (await results.turns(self.engine, session.id))[0].id} if prompt else {}
        return session.to_json() | first

    @tool(DRIVES)
    async def af_ask(
        self,
        session: Reference,
        prompt: Annotated[str, Field(description="The whole task; the agent cannot see your conversation")],
        timeout_seconds: Seconds = DEFAULT_WAIT,
        detach: Annotated[bool, Field(description="Return the turn's id at once")] = False,
    ) -> Json:
        """Give an agent a task and get its answer. It waits until the agent is free and delivers the prompt
        once. Returns the turn: its `id`, its `state` and, when done, its `result`. If `timed_out` is true the
        turn goes on: do not ask again, but call af_result with the id. An interrupted or failed turn is an error."""
        timeout = _patience(timeout_seconds)
        return await _outcome(delegation.ask(self.engine, session, prompt, timeout=timeout, detach=detach))

    @tool(READS)
    async def af_result(
        self,
        turn: Annotated[str, Field(description="A turn's id")] = "",
        session: Annotated[str, Field(description="Instead of a turn: this session's latest")] = "",
        wait: Annotated[bool, Field(description="Wait until the turn ends")] = False,
        timeout_seconds: Seconds = DEFAULT_WAIT,
    ) -> Json:
        """Get a turn, as af_ask returns it. One that is queued, running, blocked or quiet has no `result`
        yet, and `detail` says what it waits for."""
        if not (turn or session):
            raise UsageError("give a turn or a session")
        timeout = _patience(timeout_seconds)
        return await _outcome(results.result(self.engine, turn or session, wait=wait, timeout=timeout))

    @tool(DRIVES)
    async def af_send(
        self,
        session: Reference,
        text: Annotated[str, Field(description="Reaches an agent as text, never as a / or ! command")],
        no_enter: Annotated[bool, Field(description="Type it, but do not submit it")] = False,
    ) -> delivery.Receipt:
        """Type text into a session and submit it, without waiting for an answer; for that, use af_ask.
        Refused while the session shows a dialog or a person's draft."""
        return await delivery.send(self.engine, session, text, enter=not no_enter, literal=True)

    @tool(READS)
    async def af_peek(
        self, session: Reference, lines: Annotated[int, Field(ge=0, description="Only the last lines")] = 0
    ) -> str:
        """Read a session's screen as plain text. For a finished session, its last screen."""
        return await screens.peek(self.engine, session, lines=lines)

    @tool(READS)
    async def af_logs(
        self,
        session: Reference,
        lines: Annotated[int, Field(ge=0, description="0 is everything, up to 16 MiB")] = 200,
    ) -> str:
        """Read the end of what a session has printed, as plain text, including what has scrolled away."""
        return await log_text.logs(self.engine, session, lines=lines, limit=MAX_LOG)

    @tool(READS)
    async def af_history(
        self,
        session: Reference,
        last: Annotated[
            int, Field(ge=1, le=MAX_MESSAGES, description="How many of the latest messages")
        ] = 20,
    ) -> list[Json]:
        """Read the end of an agent's conversation, oldest first: each message's `role` (user, assistant or tool),
        `text` and `at`."""
        return [each.to_json() for each in await messages.history(self.engine, session, last=last)]

    @tool(READS)
    async def af_usage(
        self, by: Annotated[report.Grouping, Field(description="What each row sums up")] = "session"
    ) -> list[Json]:
        """Get the tokens used and their `cost` in dollars, finished sessions included. `estimated` marks a cost
        that is from list prices, and null means unknown. How full a context is shows in af_status's `metadata`."""
        return [each.to_json() for each in await report.usage(self.engine, by=by)]

    @tool(READS)
    async def af_wait(
        self,
        session: Reference,
        until: Annotated[
            str | list[str],
            Field(
                validation_alias="for",
                description="Statuses, separated by commas; by default idle,awaiting-input,done",
            ),
        ] = "",
        timeout_seconds: Seconds = DEFAULT_WAIT,
    ) -> Json:
        """Wait until a session reaches a status, or ends. After af_send it waits for that prompt's work.
        Returns `status` and `timed_out`."""
        words = until.split(",") if isinstance(until, str) else until
        wanted = [word.strip() for word in words if word.strip()] or waits.AT_REST
        try:
            found = await waits.wait(self.engine, session, until=wanted, timeout=_patience(timeout_seconds))
        except waits.WaitTimedOutError as error:
            return {"status": error.sessions[0].status, "timed_out": True}
        except waits.EndedOtherwiseError as error:
            found = error.session
        return {"status": found.status, "timed_out": False}

    @tool(ARRANGES)
    async def af_signal(
        self,
        state: Literal["done", "awaiting-input"],
        session: Annotated[str, Field(description="Your own by default")] = "",
        result: Annotated[str, Field(description="With done: what came of the task, for whoever asked")] = "",
    ) -> Json:
        """Report that your task is done, or that you need the user."""
        if not (reference := session or self.engine.caller.session):
            raise UsageError("this client is not in a session of af; give a session")
        await signals.signal(self.engine, reference, state, result=result or None)
        return {"session": reference, "state": state}

    @tool(ENDS)
    async def af_interrupt(self, session: Reference) -> Json:
        """Stop what an agent is doing now, and leave it running. Its open turn ends as interrupted.
        `interrupted` is false if it had no turn to stop."""
        return {"session": session, "interrupted": await interrupts.interrupt(self.engine, session)}

    @tool(ENDS)
    async def af_close(self, session: Reference) -> Json:
        """Ask a session to quit, and return it. Its files, log and results stay. If you run in a session
        yourself, you can close only those that you opened."""
        found = await overview.session(self.engine, session)
        self.require_own(found)
        return (await termination.close(self.engine, found.id)).session.to_json()
