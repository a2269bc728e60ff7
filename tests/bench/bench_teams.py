"""The library and the MCP server with 50 sessions: short calls, how soon a wait returns, and what it costs."""

import resource
import statistics
import time

import anyio
from mcp import Client, StdioServerParameters

import agentfactory
from agentfactory.app.demo.harness import NAME
from tests.bench.common import async_milliseconds, fleet_of, polling_baseline, report
from tests.support.sandbox import AF

REPEATS = 9
BLOCKED_FOR = 10


def last_event(sandbox, session, kind):
    lines = (sandbox.data / "sessions" / session / "events").read_text().split("\n")
    return max(float(line.split()[0]) for line in lines if line.split()[2:3] == [kind])


async def lag(sandbox, session, action):
    """From the agent's hook to the call's return. The turns differ in length, so as not to keep step with a poll."""
    lags = []
    for number in range(REPEATS):
        await action(f"SILENT {0.3 + number * 0.037}")
        lags.append((time.time() - last_event(sandbox, session, "hook:stop")) * 1000)
    return f"{statistics.median(lags):.0f} ms (worst {max(lags):.0f})"


async def blocked(action):
    """This process's CPU and its children's, once the wait has settled in."""

    def spent():
        return sum(
            sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        )

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(action)
        await anyio.sleep(1)
        start = spent()
        await anyio.sleep(BLOCKED_FOR)
        share = (spent() - start) / BLOCKED_FOR
        tasks.cancel_scope.cancel()
    return f"{share:.2%} of a core"


async def run():
    async with fleet_of(49) as (sandbox, _), agentfactory.connect() as fleet:
        agent = (await fleet.open(harness=NAME, work_dir="/")).id
        await fleet.wait(agent)
        baseline = polling_baseline(sandbox)
        report("Per-session polling (the baseline)", f"{baseline:.0f} ms")
        async with Client(StdioServerParameters(command=AF, args=["mcp"], env=sandbox.env)) as client:

            async def tool(name, **arguments):
                answer = await client.call_tool(name, arguments)
                assert not answer.is_error, answer

            calls = {
                "Library `status`": fleet.status,
                "Library `peek`": lambda: fleet.peek("s7"),
                "Library `signal`": lambda: fleet.signal("s7", "done"),
                "MCP `af_status`": lambda: tool("af_status"),
                "MCP `af_peek`": lambda: tool("af_peek", session="s7"),
                "MCP `af_signal`": lambda: tool("af_signal", session="s7", state="done"),
            }
            for measure, call in calls.items():
                took = await async_milliseconds(call, 31)
                report(measure, f"{took:.1f} ms, {baseline / took:.0f}x", "25 ms, 15x")

            async def send_and_wait(prompt):
                await fleet.send(agent, prompt)
                await fleet.wait(agent)

            waits = {
                "Library `wait`": send_and_wait,
                "Library `ask`": lambda prompt: fleet.ask(agent, prompt),
                "MCP `af_ask`": lambda prompt: tool("af_ask", session=agent, prompt=prompt),
                "`af ask`": lambda prompt: anyio.run_process([AF, "ask", agent, prompt]),
            }
            for measure, action in waits.items():
                report(f"{measure} returns after the event", await lag(sandbox, agent, action), "100 ms")

        report("A blocked `wait`", await blocked(lambda: fleet.wait("s8", until=["done"])), "0.5 %")
        report("An `ask` of an agent that prints", await blocked(lambda: fleet.ask(agent, "SLOW 60")))
