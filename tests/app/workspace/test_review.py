from contextlib import asynccontextmanager

import pytest

from agentfactory.app.workspace.app import Workspace
from agentfactory.app.workspace.textual_adapter import toasts
from agentfactory.app.workspace.views.review import Review
from agentfactory.core.git import comment_store
from agentfactory.core.git.patch import Line
from agentfactory.core.git.review import Comment
from agentfactory.core.input import answers, delivery
from agentfactory.core.sessions import cleanup, termination
from agentfactory.widgets.diff.hunks import Hunks
from agentfactory.widgets.diff.layout import CommentRow, arrange
from tests.app.workspace.picture import text_of
from tests.support.repository import Repository
from tests.support.rig import Rig, until

BEFORE = '''"""Sales tax."""

from decimal import Decimal

RATES = {"DE": Decimal("0.19"), "FR": Decimal("0.20")}


def tax(amount, country):
    rate = RATES[country]
    return round(amount * rate, 2)


def total(lines):
    return sum(line.amount for line in lines)


def describe(country):
    # Shown on the invoice.
    return f"VAT {RATES[country]:.0%}"
'''
AFTER = (
    BEFORE.replace("import Decimal", "import ROUND_HALF_EVEN, Decimal")
    .replace("    rate = RATES[country]\n", "    if country not in RATES:\n        return Decimal(0)\n")
    .replace(
        "round(amount * rate, 2)", '(amount * RATES[country]).quantize(Decimal("0.01"), ROUND_HALF_EVEN)'
    )
    .replace("VAT {", "{country} VAT {")
)


@pytest.fixture
def rig(sandbox, engine):
    """The screen cannot tell one host from another, so one is enough."""
    return Rig(sandbox, engine, "local")


@pytest.fixture
async def session(rig, repo):
    repo.commit({"billing/tax.py": BEFORE})
    opened = await rig.standin(name="billing")
    await until(lambda: (rig.data / f"baselines/{opened.id}/tree").exists())
    repo.write({"billing/tax.py": AFTER, "tests/test_[b]税.py": "assert '[red]\x1b[2J'\n", "logo.png": b"\0"})
    (repo.path / "docs/guide.md").unlink()
    return opened


@asynccontextmanager
async def review(rig, session):
    app = Workspace(rig.engine)
    await app.prepare()
    async with app.run_test(size=(120, 30)) as pilot:
        app.home.reveal(session.id)
        await until(lambda: app.redraw() or (app.home.selected and app.home.selected.id == session.id))
        await pilot.press("D")
        screen = app.screen
        assert isinstance(screen, Review)
        await until(
            lambda: "Reading the changes" not in text_of(screen.app) and "changes by" in text_of(screen.app)
        )
        await pilot.pause()
        yield pilot, screen


def at_cursor(screen):
    return screen.hunks.file.path, screen.hunks.items[screen.hunks.cursor].text


async def test_the_keyboard_moves_through_files_and_hunks(rig, session):
    async with review(rig, session) as (pilot, screen):
        assert "4 files" in text_of(screen.app)
        await pilot.press("j", "down")
        assert at_cursor(screen) == ("billing/tax.py", "")
        await pilot.press("n")
        assert at_cursor(screen)[1].startswith("@@ -16,4 +17,4 @@")
        await pilot.press("n", "G")
        assert at_cursor(screen) == ("docs/guide.md", "guide")
        await pilot.press("p", "p")
        assert at_cursor(screen)[1].startswith("@@ -16,4 +17,4 @@")
        await pilot.press("tab", "j", "j", "enter")
        assert screen.active is screen.hunks and "Binary" in text_of(screen.app)
        await pilot.press("]")
        assert "assert '[red]␛[2J'" in text_of(screen.app) and text_of(screen.app).count("test_[b]税.py") == 2
        await pilot.press("q")
        assert pilot.app.screen is not screen


async def test_the_mouse_picks_a_file_and_scrolls_its_hunks(rig, session):
    async with review(rig, session) as (pilot, screen):
        screen.hunks.on_mouse_scroll_down()
        await until(lambda: screen.hunks.cursor)
        await pilot.click(screen.file_list, offset=(5, 2))
        await until(lambda: screen.hunks.file.path == "docs/guide.md")
        assert screen.active is screen.file_list and screen.hunks.cursor == 0


async def test_comments_arrive_as_one_prompt(rig, session):
    async with review(rig, session) as (pilot, screen):
        await pilot.press(*"jjjjc", *"sq d", "ctrl+j", "x", "enter", "c", "y", "enter")
        await pilot.press(*"]jca", "enter", *"]cb", "enter", "d", "s", "s")
        await until(lambda: not screen.comments)
        assert await comment_store.comments(rig.engine, session.id) == []
    [prompt] = rig.received(session)
    assert prompt.split("\n\n")[1:] == [
        "billing/tax.py:3\n| from decimal import ROUND_HALF_EVEN, Decimal\nsq d\nxy",
        "docs/guide.md:1 (a line that you removed; the number is from before)\n| guide\na",
    ]


async def test_comments_survive_quitting_and_a_refused_send(rig, session):
    async with review(rig, session) as (pilot, screen):
        await pilot.press("j", "c", *"half")
        await until(lambda: [each.text for each in screen.comments] == ["half"])
    await delivery.send(rig.engine, session.id, "RUN make")
    await rig.becomes(session, "awaiting-input", "permission")
    async with review(rig, session) as (pilot, screen):
        await pilot.press("s")
        await until(lambda: any("shows a dialog" in each.message for each in toasts(pilot.app)))
        assert "┃ half" in text_of(screen.app)
        await answers.answer(rig.engine, session.id, "no")
        await pilot.press("s")
        await until(lambda: rig.received(session)[-1].endswith("\nhalf"))


async def test_a_comment_on_a_reverted_file_stays_until_the_session_is_removed(rig, session):
    await comment_store.replace(rig.engine, session.id, None, Comment("app.py", "added", 4, "four", "Why?"))
    async with review(rig, session) as (pilot, screen):
        await pilot.press("tab", "G")
        assert "(line 4 has changed) Why?" in text_of(screen.app)
    await termination.kill(rig.engine, session.id)
    await cleanup.rm(rig.engine, session.id)
    assert await comment_store.comments(rig.engine, session.id) == []


def test_a_comment_follows_its_line():
    lines = [Line("added", text, 0, number) for number, text in enumerate("xaxb", 1)]
    comment = Comment("f", "added", 4, "x", "here")
    assert arrange(lines, [comment], 40) == [*lines[:3], CommentRow(comment, "here"), lines[3]]


async def test_nothing_to_show_and_then_a_huge_diff(rig, repo, monkeypatch):
    drawn, draw = set(), Hunks.entry
    monkeypatch.setattr(Hunks, "entry", lambda self, index: drawn.add(index) or draw(self, index))
    async with review(rig, await rig.open("exec cat", work_dir="/")) as (pilot, screen):
        await pilot.press(*"jnp]cds")
        assert "did not start in a git repository" in text_of(screen.app)
    session = await rig.open("exec cat", worktree="")
    async with review(rig, session) as (pilot, screen):
        assert "Nothing has changed" in text_of(screen.app)
        Repository(session.work_dir).write(
            {"a.py": "".join(f"x = {n}\n" for n in range(50_000)) + "y" * 10**6}
        )
        await pilot.press("r")
        await until(lambda: "x = 0" in text_of(screen.app))
        await pilot.press("G")
        assert "x = 49999" in text_of(screen.app) and len(drawn) < 100


def test_in_a_real_terminal_at_any_speed_of_typing(sandbox, repo):
    record = sandbox.root / "record"
    sandbox.af("open", "--harness", "stand-in", "--name", "api", "--worktree", "--", "--record", record)
    sandbox.af("send", "api", "SH echo four >>app.py")
    sandbox.af("wait", "api")
    terminal = sandbox.terminal("af", size=(120, 30))
    terminal.shows("+1")
    terminal.press("D")
    terminal.shows("+ four")
    terminal.press("G", "c", "Spell it 4", "Enter", "s")
    terminal.shows("Sent 1 comment to api")
    assert "app.py:4\\n| four\\nSpell it 4" in record.read_text()
