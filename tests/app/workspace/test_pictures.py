"""Each view at a small and a large size: first what it must say, then how it looks."""

import pytest

from agentfactory.app.workspace.textual_adapter import toasts
from agentfactory.core.model.session import Question
from agentfactory.core.sessions import definitions, projects
from tests.app.workspace.picture import matches, text_of
from tests.support.rig import until

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.parametrize("size", [(60, 15), (150, 40)], ids=["small", "large"]),
]


async def shows(pilot, *texts):
    try:
        await until(lambda: all(text in text_of(pilot.app) for text in texts), 10)
    except AssertionError:
        raise AssertionError(f"{texts} never appeared on:\n{text_of(pilot.app)}") from None


async def test_the_list_the_grid_and_zoom(fake_fleet, size):
    fake_fleet.fill()
    async with fake_fleet.workspace(size) as pilot:
        await shows(pilot, "▲ 2", "└ ● tax-tests", "permission", "+48 -7", "quantize")
        await matches(pilot, "list")
        await pilot.press("T")
        assert pilot.app.theme == "af-light"
        await matches(pilot, "list-light")
        await pilot.press("T", "j", "j", "p", "g")
        assert pilot.app.home.panes()[0].session.name == "migrate-db"
        await shows(pilot, "page 1/2", "3. No", "2. Postgres")
        await matches(pilot, "grid")
        await pilot.press("z")
        assert [pane.session.name for pane in pilot.app.home.panes()] == ["migrate-db"]
        await shows(pilot, "zoom", "alembic")
        await matches(pilot, "zoom")


async def test_hosts_finished_sessions_and_the_filter(fake_fleet, size):
    fake_fleet.fill()
    fake_fleet.add("notebook", host="lab")
    fake_fleet.add("nightly", "failed")
    fake_fleet.engine.on_host("lab").problem = "lab does not answer; af keeps trying"
    async with fake_fleet.workspace(size) as pilot:
        await pilot.app.recovery.update()
        await pilot.press(".", "end", "k")
        assert pilot.app.home.selected.name == "eval"
        await shows(pilot, "restores 1 agent", "exited(3)", "out of memory", "stale")
        await matches(pilot, "hosts")
        await pilot.press("escape", "/", *"blocked")
        await until(
            lambda: [each.name for each in pilot.app.home.session_list.sessions] == ["migrate-db", "storage"]
        )
        await shows(pilot, "│Which database should")
        await matches(pilot, "filter")


async def test_the_inbox(fake_fleet, size):
    fake_fleet.fill()
    async with fake_fleet.workspace(size) as pilot:
        await pilot.press("t")
        assert [item.session.name for item in pilot.app.screen.queue.items] == [
            "migrate-db",
            "storage",
            "翻訳 📚 docs",
        ]
        await shows(pilot, "migrate-db asks permission", "$ alembic upgrade head", "3  No", "3. No")
        await matches(pilot, "inbox")
        await pilot.press("z", "space", "T")
        await shows(pilot, "snoozed", "has replied", "pagination.", "❯")
        await matches(pilot, "inbox-light")


async def test_a_long_request_scrolls_and_a_partial_one_is_not_approved(fake_fleet, size):
    diff = "--- tax.py\n+++ tax.py\n import decimal\n-RATE = 0.2\n" + "".join(
        f"+STEP_{n} = {n}\n" for n in range(60)
    )
    fake_fleet.ask(
        "whole", Question(diff + "+os.remove(data)", ("Yes", "No"), summary="Edit tax.py", once=0), age=99
    )
    fake_fleet.ask("part", Question("echo step 70\nls -la", ("Yes", "No"), partial=True, once=0))
    async with fake_fleet.workspace(size) as pilot:
        await pilot.press("t")
        await shows(pilot, "--- tax.py", "more lines", "y yes")
        await matches(pilot, "inbox-long")
        await pilot.press(*["pagedown"] * 20)
        await shows(pilot, "+os.remove(data)")
        await pilot.press("space")
        await shows(pilot, "af has only part")
        await matches(pilot, "inbox-partial")
        await pilot.press("y")
        assert "nothing was approved" in [each.message for each in toasts(pilot.app)][-1]
        assert len(pilot.app.screen.queue.open) == 2


async def test_detail_logs_and_help(fake_fleet, size):
    fake_fleet.fill()
    async with fake_fleet.workspace(size) as pilot:
        await pilot.press("enter")
        await until(lambda: "step 89" in pilot.app.screen.pager.text)
        text = pilot.app.screen.pager.text
        assert "hunter2" not in text and "API_TOKEN" in text and "debug" in text
        assert "the agent's hook" in text and "All 48 pass." in text
        await matches(pilot, "detail")
        await pilot.press("escape", "l")
        await shows(pilot, "step 89")
        await pilot.press("/", *"checkpoint", "enter", "n")
        await shows(pilot, "step 77: checkpoint", "/checkpoint")
        await matches(pilot, "logs")
        await pilot.press("q", "?")
        await shows(pilot, "Moving", "scroll back")
        await matches(pilot, "help")


async def test_the_prompt_box_the_bar_and_a_question(fake_fleet, size):
    fake_fleet.fill()
    async with fake_fleet.workspace(size) as pilot:
        await shows(pilot, "quantize")
        await pilot.press("space", "space", "s", *"Rebase", "ctrl+j", *"first")
        assert pilot.app.screen.editor.text == "Rebase\nfirst"
        await shows(pilot, "Send to 2 sessions (billing, tax-tests)", "alembic")
        await matches(pilot, "prompt")
        await pilot.press("escape", "escape", "x")
        await shows(pilot, "Close migrate-db? y/n")
        await matches(pilot, "confirm")
        await pilot.press("n", ":", *"pk")
        await until(lambda: pilot.app.screen.suggestions.values == ["peek"])
        await matches(pilot, "bar")
        await pilot.press("ctrl+u", *"logs -n 30", "enter")
        await shows(pilot, ": logs migrate-db -n 30", "step 60", "result")
        await matches(pilot, "result")


async def test_the_picker_names_the_current_projects_folder(fake_fleet, size):
    await projects.create_project(fake_fleet.engine, "system", work_dir="/usr")
    await projects.switch_project(fake_fleet.engine, "system")
    async with fake_fleet.workspace(size) as pilot:
        await shows(pilot, "Open an agent", "in /usr")
        await pilot.press("tab")
        await shows(pilot, "folder      /usr")


async def test_opening_the_first_agent(fake_fleet, size):
    await definitions.define(fake_fleet.engine, "reviewer", harness="codex", model="o3", work_dir="/src/api")
    async with fake_fleet.workspace(size) as pilot:
        await shows(pilot, "Open an agent", "reviewer", "claude-code", "in /src/shop")
        await matches(pilot, "picker")
        await pilot.press("j", "tab", *"api")
        assert pilot.app.screen.fields["agent"].value == "claude-code"
        await shows(pilot, "New session", "api")
        await matches(pilot, "form")
        await pilot.press("escape")
        await shows(pilot, "No agents are running.")
        await matches(pilot, "empty")
