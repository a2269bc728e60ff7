"""Both toolsets, through the SDK's client."""

import contextlib
import json

import anyio
import pytest
from mcp import Client, StdioServerParameters

from agentfactory.app.demo.harness import HARNESS, NAME
from agentfactory.app.mcp.af_tools import AfTools
from agentfactory.app.mcp.mux_tools import MuxTools
from agentfactory.app.mcp.server import Server
from agentfactory.core.fleet.caller import Caller
from agentfactory.core.model.session import MAX_RESULT
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import definitions
from agentfactory.core.turns import results
from tests.support.rig import until
from tests.support.sandbox import AF


class Tools:
    def __init__(self, client):
        self.client = client

    async def text(self, tool, *, fails=False, **arguments):
        answer = await self.client.call_tool(tool, arguments)
        assert answer.is_error == fails, answer
        return answer.content[0].text

    async def __call__(self, tool, **arguments):
        return json.loads(await self.text(tool, **arguments))

    async def error(self, tool, **arguments):
        return await self.text(tool, fails=True, **arguments)


@contextlib.asynccontextmanager
async def serving(toolset):
    async with Client(Server(toolset)) as client:
        yield Tools(client)


async def test_every_default_wait_ends_before_a_client_gives_up(engine):
    async with serving(AfTools(engine)) as call:
        inputs = {
            tool.name: tool.input_schema["properties"] for tool in (await call.client.list_tools()).tools
        }
    waits = {
        name: each["timeout_seconds"]["default"] for name, each in inputs.items() if "timeout_seconds" in each
    }
    assert waits == {"af_ask": 50, "af_result": 50, "af_wait": 50}


async def test_a_client_delegates_over_stdio_while_another_call_waits(sandbox):
    async with Client(StdioServerParameters(command=AF, args=["mcp"], env=sandbox.env)) as client:
        call = Tools(client)
        worker = await call("af_open", harness=NAME, name="worker", prompt="SAY first")
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(
                lambda: call("af_wait", session="worker", timeout_seconds=600, **{"for": "done"})
            )
            assert (await call("af_result", turn=worker["turn"], wait=True))["result"] == "first"
            asked = await call("af_ask", session="worker", prompt="SAY second")
            assert (asked["state"], asked["result"]) == ("done", "second")
            assert (await call("af_result", session="worker"))["id"] == asked["id"]
            tasks.cancel_scope.cancel()
        assert "second" in await call.text("af_peek", session="worker")
        assert (await call("af_close", session="worker"))["status"] == "exited"
        assert await call("af_status") == []


async def test_every_tool_is_described_and_hinted(engine):
    async with serving(AfTools(engine)) as af, serving(MuxTools(engine)) as mux:
        ours, theirs = (await af.client.list_tools()).tools, (await mux.client.list_tools()).tools
    assert (len(ours), len(theirs)) == (14, 12)
    assert all(tool.description for tool in ours + theirs)
    assert {tool.name for tool in ours if tool.annotations.destructive_hint} == {"af_close", "af_interrupt"}
    reads = {tool.name for tool in ours if tool.annotations.read_only_hint}
    assert reads == {
        "af_status",
        "af_defs",
        "af_peek",
        "af_logs",
        "af_history",
        "af_usage",
        "af_wait",
        "af_result",
    }


async def test_a_turn_that_times_out_or_fails_still_gives_its_id(rig):
    agent = await rig.standin()
    async with serving(AfTools(rig.engine)) as call:
        failure = await call.error("af_ask", session=agent.id, prompt="ERR")
        assert (await results.turns(rig.engine, agent.id))[0].id in failure

        late = await call("af_ask", session=agent.id, prompt="ASK", timeout_seconds=0.1)
        assert (late["timed_out"], late["result"]) == (True, None)
        await rig.becomes(agent, "awaiting-input", "question")
        assert (await call("af_result", turn=late["id"]))["state"] == "blocked"
        assert "dialog" in await call.error("af_send", session=agent.id, text="1")
    assert rig.received(agent, "answer") == []


async def test_an_interrupt_says_whether_there_was_a_turn_to_stop(rig):
    agent = await rig.standin("SILENT 600")
    await rig.becomes(agent, "working")
    async with serving(AfTools(rig.engine)) as call:
        assert (await call("af_interrupt", session=agent.id))["interrupted"]
        await rig.becomes(agent, "awaiting-input", "turn-ended")
        assert not (await call("af_interrupt", session=agent.id))["interrupted"]


async def test_wait_signal_and_logs(rig):
    plain = await rig.open("echo hello; cat")
    async with serving(AfTools(rig.engine)) as call:
        waited = await call("af_wait", session=plain.id, timeout_seconds=0.05, **{"for": ["done"]})
        assert waited["timed_out"]
        await rig.shows(plain, "hello")
        assert await call.text("af_logs", session=plain.id) == "hello\n"
        assert "give a session" in await call.error("af_signal", state="done")

        rig.engine.caller = Caller(plain.id)
        await call("af_signal", state="done", result="all green")
        assert await call("af_wait", session=plain.id) == {"status": "done", "timed_out": False}
        assert (await call("af_result", session=plain.id))["result"] == "all green"


async def test_bad_calls_say_what_is_wrong(engine):
    async with serving(AfTools(engine)) as call:
        plain = await call("af_open", cmd="cat")
        assert "no session 'nobody'" in await call.error("af_peek", session="nobody")
        assert "no argument autonomous" in await call.error("af_open", cmd="cat", autonomous=True)
        assert "no project" in await call.error("af_open", cmd="cat", project="none")
        assert "lines" in await call.error("af_logs", session=plain["id"], lines=-1)
        assert "not a status" in await call.error("af_wait", session=plain["id"], **{"for": "asleep"})
        huge = "x" * (MAX_RESULT + 1)
        assert "8 MiB" in await call.error("af_signal", state="done", session=plain["id"], result=huge)


async def test_the_guards_against_accidents(engine):
    await definitions.define(engine, "keyed", cmd="cat", env={"COLOUR": "hunter2"})
    async with serving(AfTools(engine)) as call:
        assert "hunter2" not in await call.text("af_defs")
        boss, stranger = await call("af_open", cmd="cat"), await call("af_open", definition="keyed")
        engine.caller = Caller(boss["id"])
        child = await call("af_open", cmd="cat")
        assert "did not open" in await call.error("af_close", session=stranger["id"])
        await call("af_close", session=child["id"])
    assert [each.id for each in await overview.status(engine)] == [boss["id"], stranger["id"]]


@pytest.fixture
def escaping(sandbox):
    delivery = HARNESS["delivery"] | {"literal": [{"match": "^!", "to": " !"}]}
    sandbox.configure(harnesses={NAME: HARNESS | {"delivery": delivery}})


async def test_text_never_becomes_a_shell_command(escaping, rig):
    agent = await rig.standin()
    async with serving(AfTools(rig.engine)) as call:
        await call("af_ask", session=agent.id, prompt="!one")
        await call("af_send", session=agent.id, text="!two")
        await call("af_wait", session=agent.id)
        await call("af_send", session=agent.id, text="!three", no_enter=True)
        await call("af_send", session=agent.id, text="")
    await until(lambda: len(rig.received(agent)) == 3)
    assert rig.received(agent) == [" !one", " !two", " !three"]


async def test_a_day_with_agent_mux(sandbox, engine):
    async with serving(MuxTools(engine)) as call:
        assert await call("create_project", name="shop", cwd=str(sandbox.home)) == {
            "project": "shop",
            "cwd": str(sandbox.home),
            "created": True,
            "storageDir": str(sandbox.data),
        }
        one = await call("spawn_agent", type="codex", name="one", options={"command": "cat"})
        await call("spawn_agent", type="claude", name="two", options={"cmd": "sed", "args": ["s/^/got /"]})
        assert (one["alive"], one["project"], one["work_dir"]) == (True, "shop", str(sandbox.home))

        sent = await call("send_to_window", window=2, text="héllo")
        assert sent == {"project": "shop", "window": 2, "sent": True, "bytes": 6}
        await call("send_to_agent", name="two", text="again")

        async def printed():
            return "got again" in (await call("read_agent_output", name="two"))["output"]

        await until(printed)
        terminal = sandbox.terminal("af attach one")
        await until(lambda: sandbox.tmux("list-clients"))
        assert (await call("attach_agent", name="two"))["clients"] == 1
        terminal.shows("got héllo")

        assert await call("kill_agent", name="one") == {"project": "shop", "agent": "one", "killed": True}
        assert [each["alive"] for each in (await call("list_agents"))["agents"]] == [False, True]

        await call("create_project", name="other")
        assert "no agent 'two' in project other" in await call.error("interrupt_agent", name="two")
        real = await call("spawn_agent", type="claude", name="three", options={"args": "--model opus"})
        assert real["harness"] == "claude-code" and real["command"].endswith("--model opus")
        assert "dangerously" not in real["command"]
        assert "no project" in await call.error("switch_project", name="none")
        assert (await call("switch_project", name="shop"))["switched"]
        assert await call("close_project", name="shop") == {
            "project": "shop",
            "killed": True,
            "clearedCurrent": True,
        }
        assert not any(each["sessionExists"] or each["current"] for each in await call("list_projects"))
