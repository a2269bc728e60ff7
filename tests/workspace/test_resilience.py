"""What goes wrong in one view stays there."""

import pytest

from agentfactory.app.workspace import commands
from agentfactory.app.workspace.logs import Logs
from agentfactory.core.ops import reading
from tests.support.rig import until
from tests.workspace.picture import text_of

pytestmark = pytest.mark.anyio


def broken(*_, **__):
    raise RuntimeError("a [bold]bug")


@pytest.mark.parametrize(("owner", "name"), [(reading, "stream_logs"), (Logs, "on_mount"), (Logs, "draw")])
async def test_an_error_in_a_view_is_a_message(stage, monkeypatch, owner, name):
    monkeypatch.delenv("AF_DEBUG")
    monkeypatch.setattr(owner, name, broken)
    stage.fill()
    async with stage.workspace() as pilot:
        await pilot.press("l")
        await until(lambda: "a [bold]bug" in text_of(pilot.app))
        await pilot.press("escape", "j")
        assert pilot.app.home.subject.name == "tax-tests"


async def test_every_key_is_safe_in_a_tiny_terminal_and_an_empty_fleet(stage):
    async with stage.workspace((20, 5)) as pilot:
        await pilot.press(
            "escape", *"jkgzg]p mnxXdrsiclYe!Da", "enter", "pageup", "t", *"y1drz", "enter", "escape"
        )
        assert pilot.app.screen is pilot.app.home
        stage.fill()
        pilot.app.fleet_changed()
        for key in ["g", "t", "enter", "l", "?", "o", ":", "s", "x"]:
            await pilot.press(key)
            assert len(pilot.app.screen_stack) == 1 + (key != "g") and text_of(pilot.app)
            await pilot.press("escape")


async def test_a_command_is_stopped_at_the_time_limit(here, monkeypatch):
    session = await here.open("cat")
    monkeypatch.setattr(commands, "TIME_LIMIT", 0.05)
    output = commands.Output()
    await commands.run(here.engine, commands.read("wait --for done --timeout 1h", session, set()), output, 80)
    assert output.code == 1 and output.problems[0].startswith("stopped after")
