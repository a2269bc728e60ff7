"""What goes wrong in one view stays there."""

import pytest

from agentfactory.app.workspace.commands import command_line, execution
from agentfactory.app.workspace.views.logs import Logs
from agentfactory.core.logs import log_text
from agentfactory.core.model.session import Question
from agentfactory.core.status.state import Verdict
from agentfactory.core.store.records import Record
from tests.app.workspace.fake_fleet import NOW, PERMISSION
from tests.app.workspace.picture import text_of
from tests.support.rig import until
from tests.support.states import state_with

pytestmark = pytest.mark.anyio


def broken(*_, **__):
    raise RuntimeError("a [bold]bug")


@pytest.mark.parametrize(("owner", "name"), [(log_text, "stream_logs"), (Logs, "on_mount"), (Logs, "draw")])
async def test_an_error_in_a_view_is_a_message(fake_fleet, monkeypatch, owner, name):
    monkeypatch.delenv("AF_DEBUG")
    fake_fleet.monkeypatch.setattr(owner, name, broken)
    fake_fleet.fill()
    async with fake_fleet.workspace() as pilot:
        await pilot.press("l")
        await until(lambda: "a [bold]bug" in text_of(pilot.app))
        await pilot.press("escape", "j")
        assert pilot.app.home.selected.name == "tax-tests"


async def test_every_key_is_safe_in_a_tiny_terminal_and_an_empty_fleet(fake_fleet):
    async with fake_fleet.workspace((20, 5)) as pilot:
        await pilot.press(
            "escape", *"jkgzg]p mnxXdrsiclYe!Da", "enter", "pageup", "t", *"y1drz", "enter", "escape"
        )
        assert pilot.app.screen is pilot.app.home
        fake_fleet.fill()
        pilot.app.fleet_changed()
        for key in ["g", "t", "enter", "l", "?", "o", ":", "s", "x"]:
            await pilot.press(key)
            assert len(pilot.app.screen_stack) == 1 + (key != "g") and text_of(pilot.app)
            await pilot.press("escape")


async def test_a_redraw_is_not_a_new_need_and_an_answer_takes_the_toast_down(fake_fleet, monkeypatch):
    fake_fleet.add("in view")
    announced = []
    async with fake_fleet.workspace() as pilot:
        app, records = pilot.app, fake_fleet.engine.local.records
        monkeypatch.setattr(app, "write", announced.append)
        asker = fake_fleet.ask("asker", PERMISSION, age=0)
        recipe, asking = records[asker].recipe, records[asker].state

        def becomes(**changes):
            records[asker] = Record(recipe, state_with(asking, **changes))
            app.fleet_changed()

        becomes()
        await until(lambda: "asker asks permission" in text_of(app))
        becomes(resized_at=NOW, verdict=Verdict("working"))
        becomes(resized_at=NOW, question=Question("$ alembic upgrade head"))
        assert announced.count("\a") == 1
        becomes(resized_at=NOW, keys_at=NOW, verdict=Verdict("working"))
        await until(lambda: "asker asks permission" not in text_of(app))
        becomes(resized_at=NOW, keys_at=NOW)
        assert announced.count("\a") == 2


async def test_a_command_is_stopped_at_the_time_limit(here, monkeypatch):
    session = await here.open("cat")
    monkeypatch.setattr(execution, "TIME_LIMIT", 0.05)
    output = execution.Output()
    await execution.run(
        here.engine, command_line.parse("wait --for done --timeout 1h", session, set()), output, 80
    )
    assert output.code == 1 and output.problems[0].startswith("stopped after")
