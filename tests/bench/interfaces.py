"""One step of work, done through each interface that has it."""

import contextlib
import shlex
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import anyio
from mcp import Client, StdioServerParameters

import agentfactory
from agentfactory.app.workspace.commands import command_line, execution
from tests.bench.common import distant, inside
from tests.support.sandbox import AF, Sandbox

INTERFACES = ("CLI", "bar", "MCP", "library")
PLACES = {"local": "On this machine", "far": "100 ms away"}


class Step(NamedTuple):
    label: str
    line: str
    call: Callable | None = None
    tool: tuple[str, dict] | None = None
    text: str = ""  # the line's last word, given on standard input; it is too long for the bar


class Bench:
    def __init__(self, sandbox, fleet, client, relay):
        self.sandbox, self.fleet, self.client, self.relay = sandbox, fleet, client, relay

    @contextlib.contextmanager
    def at_a_distance(self, round_trip):
        if self.relay:
            self.relay.round_trip = round_trip
        yield
        if self.relay:
            self.relay.round_trip = 0

    async def _through(self, interface, step):
        if interface == "CLI":
            words = [*shlex.split(step.line), *(["-"] if step.text else [])]
            await anyio.run_process([AF, *words], env=self.sandbox.env, input=step.text.encode() or b"\n")
        elif interface == "bar" and not step.text:
            output = execution.Output()
            await execution.run(self.fleet, command_line.parse(step.line, None, set()), output, 120)
            assert not output.code or len(output.data) > execution.OUTPUT_LIMIT, (step.line, output.problems)
        elif interface == "MCP" and step.tool:
            answer = await self.client.call_tool(*step.tool)
            assert not answer.is_error, answer
        elif step.call:
            await step.call()  # so that the story goes on
            return interface == "library"
        else:
            return False
        return True

    async def times(self, story, repeats):
        """Each step's median milliseconds, as a table's cell. `story` is an async generator of steps."""
        times = {}
        for interface in INTERFACES * repeats:
            async for step in story():
                start = time.perf_counter()
                if await self._through(interface, step):
                    row = times.setdefault(step.label, {each: [] for each in INTERFACES})
                    row[interface].append((time.perf_counter() - start) * 1000)
        return {
            label: " / ".join(f"{statistics.median(each):.0f}" if each else "-" for each in row.values())
            for label, row in times.items()
        }


@contextlib.asynccontextmanager
async def bench_on(host):
    with Sandbox() as sandbox, inside(sandbox), contextlib.ExitStack() as stack:
        relay = None if host == "local" else stack.enter_context(distant(sandbox, host))[1]
        server = StdioServerParameters(command=AF, args=["mcp"], env=sandbox.env)
        async with agentfactory.connect() as fleet, Client(server) as client:
            yield Bench(sandbox, fleet, client, relay)


def print_table(title, columns):
    print(f"\n{title}, in ms, as {' / '.join(INTERFACES)}:\n")
    print(f"| Command | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for label in next(iter(columns.values())):
        print(
            f"| `{label}` | {' | '.join(column.get(label, '') for column in columns.values())} |", flush=True
        )
