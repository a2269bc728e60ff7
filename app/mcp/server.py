"""What both toolsets share: how a tool is declared, how it answers and how it fails."""

import inspect
from collections.abc import Awaitable, Callable
from functools import wraps
from importlib.metadata import version
from typing import Any, ClassVar, TypeVar

import msgspec
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import AfError, sole_error
from agentfactory.core.model.session import Session
from agentfactory.core.turns.pending import start_background_if_needed

Json = dict[str, Any]
Method = TypeVar("Method", bound=Callable[..., Awaitable[object]])

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ARRANGES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
DRIVES = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
ENDS = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)


def tool(hints: ToolAnnotations) -> Callable[[Method], Method]:
    """Marks a method as a tool. Its docstring is the description; it returns text, or a value for JSON."""

    def mark(method: Method) -> Method:
        vars(method)["hints"] = hints
        return method

    return mark


class Toolset:
    instructions: ClassVar[str]

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def require_own(self, session: Session) -> None:
        if self.engine.caller.session and session.parent != self.engine.caller.session:
            raise AfError(f"you did not open {session.name}, so you may not end it; ask the user to")


class Server(MCPServer[None]):
    def __init__(self, toolset: Toolset) -> None:
        super().__init__(
            "agentfactory",
            instructions=toolset.instructions,
            version=version("agentfactory"),
            log_level="ERROR",
        )
        self._engine = toolset.engine
        for name, member in vars(type(toolset)).items():
            if hints := getattr(member, "hints", None):
                description = " ".join(inspect.cleandoc(member.__doc__).split())
                handler = self._answering(getattr(toolset, name))
                self.add_tool(handler, description=description, annotations=hints, structured_output=False)

    def _answering(self, method: Callable[..., Awaitable[object]]) -> Callable[..., Awaitable[str]]:
        @wraps(method)
        async def answer(**arguments: object) -> str:
            try:
                await start_background_if_needed(self._engine.settings)
                value = await method(**arguments)
            except Exception as raised:
                if isinstance(error := sole_error(raised), AfError):
                    raise ToolError(str(error)) from None
                raise
            return value if isinstance(value, str) else msgspec.json.encode(value).decode()

        return answer

    async def call_tool(self, name: str, arguments: dict[str, Any], *rest: Any, **options: Any) -> Any:
        # The SDK drops an argument that it does not know, and the caller would think that it had counted.
        schema = self._tool_input_schema(name)
        if schema and (unknown := arguments.keys() - schema["properties"].keys()):
            takes = ", ".join(schema["properties"]) or "no arguments"
            raise ToolError(f"{name} has no argument {', '.join(sorted(unknown))}; it takes {takes}")
        return await super().call_tool(name, arguments, *rest, **options)
