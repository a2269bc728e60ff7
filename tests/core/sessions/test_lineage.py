"""Sessions that open sessions."""

import pytest

from agentfactory.core.fleet.caller import Caller
from agentfactory.core.fleet.tasks import gather
from agentfactory.core.model.errors import AfError, SetupError
from agentfactory.core.sessions import lineage, projects, termination


async def test_a_child_has_its_parents_id_and_project(rig):
    await projects.create_project(rig.engine, "shop")
    parent = await rig.open("cat", project="shop", host="local")
    rig.engine.caller = Caller(parent.id)
    child = await rig.open("cat")
    assert (child.parent, child.project) == (parent.id, "shop")

    rig.engine.caller = Caller("zzzzzz")  # of some other fleet
    assert (await rig.open("cat")).parent is None


async def test_nesting_stops_at_the_limit(rig):
    for _ in range(lineage.MAX_DEPTH + 1):
        rig.engine.caller = Caller((await rig.open("cat", host="local")).id)
    with pytest.raises(AfError, match="nested 4 deep"):
        await rig.open("cat")


async def test_a_burst_of_opens_stops_at_the_limit_until_a_child_ends(rig, monkeypatch):
    monkeypatch.setattr(lineage, "MAX_CHILDREN", 2)
    rig.engine.caller = Caller((await rig.open("cat", host="local")).id)

    async def attempt(_):
        try:
            return await rig.open("cat")
        except AfError as error:
            assert "live children" in str(error)

    children = list(filter(None, await gather(attempt, range(4))))
    assert len(children) == 2
    await termination.kill(rig.engine, children[0].id)
    assert await attempt(0)


@pytest.fixture
def tool_user(sandbox):
    sandbox.configure(harnesses={"user": {"command": "{{if .Mcp}}{{shellquote .Mcp}} version; {{end}}cat"}})


async def test_mcp_is_given_where_there_is_an_af_to_serve_it(tool_user, rig):
    if rig.remote:
        with pytest.raises(SetupError, match="install it there"):
            await rig.open(harness="user", mcp=True)
    else:
        assert await rig.shows(await rig.open(harness="user", mcp=True), "af 0.")
