"""Agent Mux's twelve tools, for clients and prompts that were written for them."""

import shlex
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from agentfactory.app.mcp.server import ARRANGES, DRIVES, ENDS, READS, Json, Toolset, tool
from agentfactory.core.fleet.project_store import require_project
from agentfactory.core.input import delivery, interrupts
from agentfactory.core.logs import log_text
from agentfactory.core.model.errors import NotFoundError
from agentfactory.core.model.session import Session
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import creation, projects, termination
from agentfactory.core.terminal.clients import move_clients

AgentName = Annotated[str, Field(description="An agent of the current project")]
ProjectName = Annotated[str, Field(description="The project's name")]


def _words(given: object) -> object:
    return shlex.split(given) if isinstance(given, str) else given


class SpawnOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    cwd: str = Field("", description="The folder to run in; the project's by default")
    command: str = Field("", description="A shell command to run instead of the agent")
    cmd: str = Field("", description="The same as command")
    args: Annotated[list[str], BeforeValidator(_words)] = Field([], description="Arguments for the agent")


def _with_alive(session: Session) -> Json:
    return session.to_json() | {"alive": session.live}


class MuxTools(Toolset):
    instructions = (
        "Runs other coding agents in named projects. Create or switch to a project, spawn agents in it, send"
        " them text and read their output. Agents are named within the current project."
    )

    async def _current(self) -> str | None:
        return await self.engine.current_project() or None

    async def _members(self, project: str | None, *, all: bool = False) -> list[Session]:
        return [each for each in await overview.status(self.engine, all=all) if each.project == project]

    async def _agent(self, name: str) -> Session:
        """The live session with this name, or else the last finished one."""
        project = await self._current()
        for everyone in (False, True):
            for session in reversed(await self._members(project, all=everyone)):
                if name in (session.name, session.address, session.id):
                    return session
        where = f" in project {project}" if project else ""
        raise NotFoundError(f"no agent {name!r}{where}; list_agents has their names")

    async def _send(self, session: Session, text: str) -> Json:
        receipt = await delivery.send(self.engine, session.id, text, literal=True)
        return {"sent": True, "bytes": receipt.bytes}

    @tool(ARRANGES)
    async def create_project(
        self, name: ProjectName, cwd: Annotated[str, Field(description="Where its agents start")] = ""
    ) -> Json:
        """Create a project, unless it exists, and make it the current one."""
        project, created = await projects.create_project(self.engine, name, work_dir=cwd)
        await projects.switch_project(self.engine, name)
        storage = self.engine.settings.data_dir
        return {"project": name, "cwd": project.work_dir, "created": created, "storageDir": storage}

    @tool(READS)
    async def list_projects(self) -> list[Json]:
        """List the projects. `sessionExists` is true for one that has a live agent."""
        return [
            {
                "project": each.name,
                "cwd": each.work_dir,
                "sessionExists": each.sessions > 0,
                "hasRegistry": bool(each.work_dir),
                "current": each.current,
            }
            for each in await projects.projects(self.engine)
        ]

    @tool(ARRANGES)
    async def switch_project(self, name: ProjectName) -> Json:
        """Make a project the current one. Terminals attached to the last one's agents move to its first agent."""
        before = await self._current()
        await projects.switch_project(self.engine, name)
        moved = 0
        if before not in (None, name) and (members := await self._members(name)):
            moved = await move_clients(self.engine, await self._members(before), members[0].id)
        return {"project": name, "switched": True, "clients": moved}

    @tool(ENDS)
    async def close_project(self, name: ProjectName) -> Json:
        """End all of a project's agents. Their files and logs stay."""
        for session in await self._members(name):
            self.require_own(session)
        was_current = await self._current() == name
        closed = await projects.close_project(self.engine, name)
        return {"project": name, "killed": bool(closed), "clearedCurrent": was_current}

    @tool(DRIVES)
    async def spawn_agent(
        self,
        type: Literal["claude", "codex", "gemini"],
        name: Annotated[str, Field(description="A name that is taken becomes NAME-2")],
        options: SpawnOptions | None = None,
    ) -> Json:
        """Start an agent in the current project. Its permission checks stay on unless args turn them off."""
        given = options or SpawnOptions.model_validate({})
        command = given.command or given.cmd
        session = await creation.open(
            self.engine,
            name=name,
            harness=None if command else self.engine.catalog.started_by(type),
            cmd=command or None,
            work_dir=given.cwd or None,
            project=await self._current(),
            args=given.args,
        )
        return _with_alive(session)

    @tool(READS)
    async def list_agents(
        self, project: Annotated[str, Field(description="The current one by default")] = ""
    ) -> Json:
        """List a project's agents, finished ones included, each with its status and `alive`."""
        name = project or await self._current()
        members = await self._members(name, all=True)
        if project:
            await require_project(self.engine, project)
        return {"project": name, "agents": [_with_alive(each) for each in members]}

    @tool(ARRANGES)
    async def attach_agent(self, name: AgentName) -> Json:
        """Show this agent in the terminals that are attached to the project's agents."""
        agent = await self._agent(name)
        moved = await move_clients(self.engine, await self._members(agent.project), agent.id)
        return {"project": agent.project, "agent": agent.name, "attached": moved > 0, "clients": moved}

    @tool(ENDS)
    async def interrupt_agent(self, name: AgentName) -> Json:
        """Stop what an agent is doing now, and leave it running."""
        agent = await self._agent(name)
        await interrupts.interrupt(self.engine, agent.id)
        return {"project": agent.project, "agent": agent.name, "interrupted": True}

    @tool(ENDS)
    async def kill_agent(self, name: AgentName) -> Json:
        """End an agent at once, with all that it started. Its files and log stay."""
        agent = await self._agent(name)
        self.require_own(agent)
        ended = await termination.kill(self.engine, agent.id)
        return {"project": agent.project, "agent": agent.name, "killed": not ended.already}

    @tool(DRIVES)
    async def send_to_agent(self, name: AgentName, text: str) -> Json:
        """Type text into an agent and submit it. Refused while it shows a dialog or a person's draft."""
        agent = await self._agent(name)
        return {"project": agent.project, "agent": agent.name} | await self._send(agent, text)

    @tool(DRIVES)
    async def send_to_window(
        self,
        window: Annotated[
            str | int, Field(description="A name, or a position among the live agents, from 1")
        ],
        text: str,
    ) -> Json:
        """Type text into one of the current project's sessions and submit it."""
        members = await self._members(await self._current())
        by_position = {str(position): each for position, each in enumerate(members, 1)}
        by_name = {each.name: each for each in members}
        agent = (by_position | by_name).get(str(window)) or await self._agent(str(window))
        return {"project": agent.project, "window": window} | await self._send(agent, text)

    @tool(READS)
    async def read_agent_output(self, name: AgentName, lines: Annotated[int, Field(ge=1)] = 200) -> Json:
        """Read the last lines that an agent has printed, as plain text."""
        agent = await self._agent(name)
        output = await log_text.logs(self.engine, agent.id, lines=lines)
        return {"project": agent.project, "agent": agent.name, "lines": lines, "output": output}
