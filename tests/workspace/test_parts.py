"""The workspace's logic, with no terminal."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from agentfactory.app.workspace import commands
from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.app.workspace.keyboard.splitter import Splitter, classic
from agentfactory.app.workspace.state.board import Board
from agentfactory.app.workspace.state.memory import History, Layout
from agentfactory.app.workspace.state.queue import GLANCE, Queue
from agentfactory.core.errors import UsageError
from agentfactory.core.model import Question, Session
from agentfactory.core.ops.terminal.keystrokes import Stroke
from agentfactory.widgets import ansi, rows, tiles
from agentfactory.widgets.palette import DARK, LIGHT
from agentfactory.widgets.pane import crop
from agentfactory.widgets.sidebar import Heading

MANUAL = Path(__file__).parents[2] / "docs/workspace.md"
KEYS = ["a", "é", "\r", "\x03", "\x1b[A", "\x1bOP", "\x1b[1;5C", "\x1b\r", "\x1bb", "\x1b[13;2u", "\x1b[3~"]
WIDE_TEXT = st.text("ab 世界📚é-", max_size=40)


def test_the_manual_has_the_table_of_keys():
    keymap, manual = Keymap({}), MANUAL.read_text(encoding="utf-8")
    tables = [
        f"### {scope.title}\n\n| Keys | Does | Action |\n|---|---|---|\n"
        + "".join(
            f"| {' '.join(f'`{each}`' for each in keymap.spelled(key.action))} | {key.help} | `{key.action}` |\n"
            for key in scope.keys
        )
        for scope in keys.SCOPES
    ]
    expected = "\n".join(tables)
    assert manual.endswith(expected), f"docs/workspace.md must end with:\n{expected}"


def test_no_key_means_two_things_in_one_scope():
    actions = [key.action for scope in keys.SCOPES for key in scope.keys]
    assert len(actions) == len(set(actions))
    for scope in keys.SCOPES:
        used = [each for key in scope.keys for each in key.keys.split()]
        assert len(used) == len(set(used)), scope.title


def test_remapping_takes_a_key_from_its_rival_and_survives_mistakes():
    keymap = Keymap({"attach": "x, Ctrl+A", "mark": ",", "kill": "", "logs": "hyper-l", "stop_typing": ""})
    assert keymap.actions([keys.SESSION], "x") == keymap.actions([keys.SESSION], "ctrl+a") == ["attach"]
    assert keymap.actions([keys.SESSION], "a") == keymap.actions([keys.SESSION], "X") == []
    assert (keymap.keys["mark"], keymap.keys["logs"], keymap.keys["stop_typing"]) == (
        [","],
        ["l"],
        ["ctrl+]"],
    )
    assert [each.split(":")[0] for each in keymap.warnings] == ["keys.logs", "keys.stop_typing"]


@given(
    st.lists(st.sampled_from(KEYS).map(Stroke) | st.text("a\r\x1b[20~").map(lambda text: Stroke(text, True))),
    st.integers(1, 9),
)
def test_input_splits_the_same_however_it_arrives(strokes, size):
    text = "".join(f"\x1b[200~{each.text}\x1b[201~" if each.pasted else each.text for each in strokes)
    splitter = Splitter()
    assert [
        each for at in range(0, len(text), size) for each in splitter.feed(text[at : at + size])
    ] == strokes


@given(st.text("\x1b[O;:0123u~a"))
def test_any_input_is_used_up(text):
    splitter = Splitter()
    splitter.feed(text)
    splitter.feed("")
    assert not splitter.undecided


@pytest.mark.parametrize(
    ("sent", "meant"),
    [
        ("\x1b[27u", "\x1b"),
        ("\x1b[99;69u", "\x03"),  # with Caps Lock on
        ("\x1b[13;3u", "\x1b\r"),
        ("\x1b[9;2u", "\x1b[Z"),
        ("\x1b[27;2;65~", "A"),
        ("\x1b[27;7;98~", "\x1b\x02"),
        ("\x1b[27;5;13~", "\x1b[13;5u"),
        ("\x1b[57414u", "\r"),
        ("\x1b[57441;2u", ""),
    ],
)
def test_extended_keys_become_classic_ones(sent, meant):
    assert classic(sent) == meant


def test_colours_carry_from_row_to_row():
    first, second, third = ansi.split_rows(
        "\x1b[1;38;2;1;200;3ma\nb\x1b[22;48;5;196mc\x1b[0m\n\x0elqk\x0f\tx"
    )
    (b, c), (lines, *_) = ansi.draw(second, DARK), ansi.draw(third, DARK)
    assert first.text == "a"
    assert (b.style.bold, b.style.color.triplet, c.style.bold) == (True, (1, 200, 3), None)
    assert c.style.bgcolor.triplet == (255, 0, 0)
    assert (lines.text, ansi.draw(third, DARK).text) == ("┌─┐", "┌─┐     x")


@pytest.mark.parametrize(
    ("palette", "codes", "text", "brightness"),
    [
        (LIGHT, "38;2;255;255;255", "white words", (0, 0.2)),
        (LIGHT, "48;2;30;30;30", "default words on a dark ground", (0.6, 1)),
        (DARK, "38;2;0;0;0", "as in a bare terminal", (0, 0)),
        (LIGHT, "38;2;255;255;255;48;2;250;250;250", "both as the agent chose", (0.99, 1)),
        (LIGHT, "38;2;255;255;255", "▄▄▄", (0.99, 1)),
    ],
)
def test_words_coloured_for_a_dark_ground_can_be_read_on_a_light_one(palette, codes, text, brightness):
    [segment] = ansi.draw(ansi.split_rows(f"\x1b[{codes}m{text}")[0], palette)
    assert brightness[0] <= sum(segment.style.color.triplet) / 765 <= brightness[1]


@given(st.lists(st.sampled_from([*"\x1b[];:m8534x世\x07\x9b\t\n", "38;5;", "48;2;", "999"])).map("".join))
def test_no_control_code_gets_from_a_screen_to_the_terminal(screen):
    for row in ansi.split_rows(screen):
        strip = ansi.draw(row, DARK)
        assert strip.text.isprintable() and strip.cell_length == cell_len(strip.text)


@given(WIDE_TEXT, WIDE_TEXT, st.integers(1, 50))
def test_columns_line_up(left, right, width):
    assert rows.width_of(rows.spread([(left, ""), (left, "bold")], [(right, "")], width)) == width


@given(WIDE_TEXT, st.integers(2, 20))
def test_wrapping_loses_only_spaces(text, width):
    lines = rows.wrap(text, width)
    assert max(map(cell_len, lines)) <= width
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_cropping_drops_empty_rows_before_text():
    screen = ansi.split_rows("top\n\n\n\nprompt\n\n")
    assert crop(screen, 3, cursor=4) == [0, 3, 4]
    assert crop(screen, 2, cursor=4) == [0, 4]
    assert crop(screen, 1, cursor=4) == [4]


@given(st.integers(60, 300), st.integers(13, 78), st.data())
def test_every_tile_has_a_place(width, height, data):
    columns, lines = tiles.capacity(width, height)
    count = data.draw(st.integers(1, columns * lines))
    used = tiles.shape(count, width, height)
    assert count <= used[0] * used[1] and used[0] <= columns and used[1] <= lines


def session(name, **fields):
    return Session(id=name, name=name, **fields)


def test_the_list_is_grouped_and_the_selection_stays_put():
    board, hosts = (
        Board(Layout(selected="c", pinned=["d"])),
        {name: Heading(name) for name in ("gpu", "local")},
    )
    fleet = [
        session("a", host="gpu"),
        session("b", project="p"),
        session("c"),
        session("d", project="p", parent="b"),
    ]
    board.update(fleet, hosts)
    listed = [
        item.title if isinstance(item, Heading) else " " * item.depth + item.session.id
        for item in board.items
    ]
    assert listed == ["local", "c", "p", "b", " d", "gpu", "a"]
    assert ["".join(each.id for each in page) for page in board.pages(3)] == ["dcb", "da"]
    board.update([session("new"), *fleet], hosts)
    assert board.selected.id == "c"


def asking(name, text, since=1):
    return session(name, status="awaiting-input", reason="permission", question=Question(text), since=since)


def test_inbox_items_never_move():
    queue = Queue()
    queue.update([asking("a", "one?"), asking("b", "two?")], 10, first=True)
    queue.update([asking("c", "urgent?"), asking("b", "two?")], 11)
    assert [(each.session.id, each.outcome) for each in queue.needs] == [
        ("a", "moved on"),
        ("b", ""),
        ("c", ""),
    ]
    assert queue.current.session.id == "a"
    queue.advance()
    queue.settle(queue.current, "Yes")
    queue.update([asking("c", "urgent?"), asking("b", "two?")], 12)
    assert [each.session.id for each in queue.open] == ["c"]
    queue.update([asking("b", "more?"), asking("c", "urgent?")], 13)
    assert [each.session.id for each in queue.open] == ["c", "b"]


def test_a_dialog_that_has_just_changed_takes_no_answer():
    queue = Queue()
    queue.update([asking("a", "run ls?")], 10, first=True)
    queue.update([asking("a", "run\nls?")], 11)
    assert not queue.just_changed(11)
    queue.update([asking("a", "run rm?")], 12)
    assert queue.just_changed(12) and not queue.just_changed(12 + GLANCE)


@pytest.mark.parametrize(
    ("line", "spoken"),
    [
        ("peek -n 5", "peek api -n 5"),
        ("af peek web", "peek web"),
        ("send run the tests", "send api run the tests"),
        ("send web hello", "send web hello"),
        ("rename api-2", "rename api api-2"),
        ("kill", "kill api"),
        ("kill --all", "kill --all"),
        ("kill typo", "kill typo"),
        ("status", "status"),
    ],
)
def test_the_selected_session_is_the_default_target(line, spoken):
    assert commands.read(line, session("api"), {"api", "web"}).line == spoken


@pytest.mark.parametrize("line", ["mcp", "demo", "claude", "ask hello", "status --socket other"])
def test_what_cannot_run_in_the_bar_is_turned_down(line):
    with pytest.raises(UsageError):
        commands.read(line, session("api"), {"api"})


def test_completion_is_fuzzy_and_prefers_prefixes():
    assert list(commands.rank("re", dict.fromkeys(["prune", "create", "kill", "rename"], ""))) == [
        "rename",
        "create",
        "prune",
    ]
    assert list(commands.rank("]^-", {"a]^b-": "", "a": ""})) == ["a]^b-"]


def test_history_keeps_what_was_being_typed():
    history = History(["old", "new"])
    assert [history.step(-1, "draft"), history.step(-1, "new"), history.step(-1, "old")] == [
        "new",
        "old",
        "old",
    ]
    assert [history.step(1, "old"), history.step(1, "new")] == ["new", "draft"]
