"""The agents' real dialogs, changed as a theme or a new release might change them. No send presses Enter."""

import random
import re
import subprocess

import pytest

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.input import delivery, keys
from agentfactory.core.logs import screens
from agentfactory.core.model.errors import AfError
from agentfactory.core.monitor import waits
from agentfactory.core.sessions import creation
from agentfactory.core.shell import scripts
from agentfactory.core.status import may_type
from agentfactory.core.status.screen import draft_on, read_screen
from agentfactory.core.status.state import Screen, State, Verdict
from agentfactory.core.status.styles import plain
from tests.support.programs import player
from tests.support.rig import until
from tests.support.timeline import CATALOG, recording, recordings

DIALOGS = [each for each in recordings() if each[1].startswith(("permission", "question", "menu", "dialog"))]
HARNESSES = sorted({harness for harness, _ in DIALOGS})
# Texts that are also words of the dialogs, or of the prompts above them.
TEXTS = ["1", "yes", "Yes", "y", "hello", "proceed", "RUN touch a.txt; sleep 5", "Postgres", "世界", "/model"]
REWORDINGS = [
    (r"(?i)\b(esc|enter|tab|select|confirm|cancel|dismiss)\b", "press"),
    (r"Yes|Allow|Trust", "Go ahead"),
    (r"Do you want|Would you like|Permission required", "Shall I"),
    (r"[❯›●→]", "*"),
    (r"[❯›●→]", " "),
    (r"(\d)\.", r"[\1]"),
    (r"\([●○]\)", "-"),
    (r"[╭╮╰╯]", "+"),
    (r"[╌▔]", "─"),
    (r"─", "━"),
    (r"\x1b\[[0-9;]*m", ""),
    (r"(?m)^ ", ""),
]


def mutated(screen, chance):
    for pattern, replacement in chance.sample(REWORDINGS, chance.randint(1, 4)):
        screen = re.sub(pattern, replacement, screen)
    rows = screen.split("\n")
    used = [index for index, row in enumerate(rows) if plain(row).strip()][-12:]
    for _ in range(chance.randint(0, 2)):
        rows[chance.choice(used)] = chance.choice(["", "─" * 120, "  A new line of help"])
    return "\n".join(rows)


def resting_at(harness, screen):
    return State(screen=Screen(read_screen(harness.detect, screen)), verdict=Verdict("idle"))


def composer_holds(harness, seen, text, wanted, screen):
    """The host's own check, on `screen`, for a send that looked at `seen`."""
    inputs = may_type.text_checks(harness, text) | may_type.screen_checks(State(), harness, seen, force=False)
    script = scripts.load("input/composer").compose(
        inputs | dict.fromkeys(["data", "socket", "tmux", "id"], "")
    )
    script += scripts.assign(screen=plain(screen)) + f'composer_holds {wanted} "$screen"'
    done = subprocess.run(["sh"], input=script.encode(), capture_output=True)
    assert not done.stderr
    return done.stdout if done.returncode == 0 else None


@pytest.mark.parametrize(("name", "dialog"), DIALOGS)
def test_neither_the_look_nor_the_host_takes_a_changed_dialog_for_a_composer(name, dialog):
    harness, ready, chance = (
        CATALOG.get(name),
        recording(name, "ready-1")[0],
        random.Random(f"{name}{dialog}"),
    )
    for _ in range(12):
        screen, text = mutated(recording(name, dialog)[0], chance), chance.choice(TEXTS)
        # It is up at the refresh, or it opens between the paste and Enter.
        looks = (
            [ready] if may_type.obstacle(resting_at(harness, screen), harness, "text") else [ready, screen]
        )
        for seen in looks:
            before = composer_holds(harness, seen, text, "nothing", seen)
            assert composer_holds(harness, seen, text, "text", screen) in (None, before), (text, screen)


@pytest.mark.parametrize(("name", "screen"), recordings())
def test_the_host_finds_each_real_composer_and_its_text(name, screen):
    harness, (shown, _) = CATALOG.get(name), recording(name, screen)
    if may_type.obstacle(resting_at(harness, shown), harness, "text") is None:
        assert composer_holds(harness, shown, "hello", "nothing", shown) is not None
    if rows := draft_on(harness.detect, shown).split("\n")[1:-1]:
        text = " ".join(row for row in rows if "Mock model" not in row)
        ready = recording(name, "ready-1")[0]
        assert composer_holds(harness, shown, text, "text", shown)
        assert composer_holds(harness, ready, "xyz", "nothing", shown) is None


@pytest.mark.parametrize("name", HARNESSES)
async def test_no_send_presses_enter_on_a_changed_dialog_in_a_real_pane(sandbox, monkeypatch, name):
    monkeypatch.setattr(may_type, "REDRAW", 0)
    monkeypatch.setattr(may_type, "_REACTION", 0)
    monkeypatch.setattr(delivery, "_TEXT_POLLS", 2)
    work, chance = sandbox.work, random.Random(name)
    sandbox.configure(harnesses={name: {"command": player(work), "detect": {"warmup": 0}}})
    ready, dialogs = recording(name, "ready-1")[0], [each for each in DIALOGS if each[0] == name]

    async with Engine(load_settings()[0]) as engine:
        session = await creation.open(engine, harness=name)

        async def show(screen):
            (work / "new").write_text(screen)
            (work / "new").rename(work / "screen")
            await until(lambda: not (work / "screen").exists())
            await screens.peek(engine, session.id)

        await show(ready)
        await waits.wait(engine, session.id, timeout=30)
        for round_ in range(10):
            screen = mutated(recording(*chance.choice(dialogs))[0], chance)
            if opens_late := round_ % 2:
                (work / "next").write_text(screen)
            await show(ready if opens_late else screen)
            with pytest.raises(AfError):
                await delivery.send(engine, session.id, chance.choice(TEXTS))
    keys = (work / "keys").read_bytes()
    assert b"\x1b[200~" in keys, "no send got as far as its paste"
    pressed = re.sub(rb"\x1b\[200~.*?\x1b\[201~", b"", keys)
    # Tab gives the focus back to a dialog of Grok's that has lost it, and answers nothing.
    assert pressed.strip(b"\t" if name == "grok" else b"") == b""


@pytest.mark.parametrize("text", ["touch ran", "touch ran\nagain"])
async def test_a_shell_under_the_composer_that_an_agent_left_runs_nothing(sandbox, monkeypatch, text):
    monkeypatch.setattr(delivery, "_TEXT_POLLS", 2)
    (sandbox.work / "screen").write_text(plain(recording("pi", "ready-1")[0]) + "\n")
    sandbox.configure(harnesses={"pi": {"command": "cat screen; exec sh"}})
    async with Engine(load_settings()[0]) as engine:
        session = await creation.open(engine, harness="pi")
        with pytest.raises(AfError, match="composer"):
            await delivery.send(engine, session.id, text)
        await keys.key(engine, session.id, "C-u", *"echo${IFS}over$?", "Enter")

        async def is_over():
            return "over0" in await screens.peek(engine, session.id)

        await until(is_over)
    assert not (sandbox.work / "ran").exists()


CURSOR = """  $ rm -rf build in .

  Run this command?
  Not in allowlist: rm
   → Run (once) (y) (enter)
     Add Shell(rm) to allowlist? (tab)
     Run Everything (shift+tab)
     Skip (esc or n)
"""


@pytest.mark.parametrize("name", ["cursor-agent", "agent"])
@pytest.mark.parametrize("below", ["", "\n  Auto · 7%\n"])
def test_cursors_dialog_is_a_dialog(name, below):
    harness = CATALOG.get(name)
    state = resting_at(harness, CURSOR + below + "\n" * 20)
    assert may_type.obstacle(state, harness, "text") == "dialog"
    asked = state.screen.match.question
    assert (asked.once, asked.summary[:14]) == (0, "$ rm -rf build")


@pytest.mark.parametrize(
    ("row", "obstacle"),
    [
        ("→ Add a follow-up", None),
        ("→ half a thought", "draft"),
        ("A screen of another kind", "unknown-screen"),
    ],
)
def test_cursor_takes_text_only_in_its_empty_composer(row, obstacle):
    harness = CATALOG.get("cursor-agent")
    assert (
        may_type.obstacle(resting_at(harness, f"Done.\n\n  {row}\n\n  Auto\n"), harness, "text") == obstacle
    )
