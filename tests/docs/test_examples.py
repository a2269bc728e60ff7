"""The docs' examples, with stand-ins in place of the vendors' agents."""

import json
import re
import subprocess
import sys

from mcp import Client, StdioServerParameters

import agentfactory
from agentfactory.app.demo.harness import NAME
from agentfactory.core.fleet.engine import Engine
from tests.support import examples
from tests.support.remote import Remote


def run(sandbox, argv, script, *args):
    script = re.sub(r'(?<=harness[ ="])("?)(claude-code|codex|opencode)', rf"\1{NAME}", script)
    done = subprocess.run(
        [*argv, script, *args], env=sandbox.env, capture_output=True, text=True, timeout=100
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_pipeline(sandbox):
    with Remote(sandbox, "gpu") as remote:
        examples.repository(remote.home / "src/app")
        built, reviewed = run(sandbox, ["sh", "-c"], examples.pipeline(), "sh", "add a cache").split("\n", 1)
        assert "Carry out this plan: Echo:" in built and built.endswith("add a cache")
        assert "Review this change" in reviewed and "add a cache" in reviewed
        assert sandbox.json("status") == []


def test_the_projects_example(sandbox):
    (sandbox.home / "src/shop").mkdir(parents=True)
    [example] = [block for block in examples.blocks("teams.md", "sh") if "af project" in block]
    assert "~/src/shop" in run(sandbox, ["sh", "-ec"], example)
    assert [each["project"] for each in sandbox.json("status", "--all")] == ["shop"]


def test_the_librarys_first_example(sandbox):
    answers = run(sandbox, [sys.executable, "-c"], examples.blocks("library.md", "python")[0]).splitlines()
    assert [answer.partition(": Echo: Which part")[0] for answer in answers] == [NAME, f"{NAME}-2"]


async def test_the_librarys_second_example(sandbox, capsys):
    exec(examples.blocks("library.md", "python")[1].replace("timeout=30", "timeout=0.1"), names := {})
    async with agentfactory.connect() as fleet:
        agent = await fleet.open(harness=NAME)
        assert await names["patient"](fleet, agent.id, "SILENT 0.3") == "Finished thinking."
    assert capsys.readouterr().out.startswith("still ")


def test_the_library_page_names_every_method():
    page = (examples.DOCS / "library.md").read_text()
    methods = set(vars(agentfactory.Fleet)) - set(vars(Engine))
    assert [name for name in methods if name[0] != "_" and f"`{name}`" not in page] == []


async def test_the_mcp_page_matches_the_server(sandbox):
    server = json.loads(examples.blocks("mcp.md", "json")[0])["mcpServers"]["af"]
    rows = re.findall(r"^\| `(\w+)` \|([^|]*)\|", (examples.DOCS / "mcp.md").read_text(), re.M)
    served = {}
    for more in ([], ["--toolset", "mux"]):
        launch = StdioServerParameters(command=server["command"], args=server["args"] + more, env=sandbox.env)
        async with Client(launch) as client:
            for tool in (await client.list_tools()).tools:
                served[tool.name] = list(tool.input_schema["properties"])
    assert {name: arguments.strip(" `").split() for name, arguments in rows} == served
