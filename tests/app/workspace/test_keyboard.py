"""The table of keys, and how input is cut into keys."""

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.app.workspace.keyboard.splitter import Splitter, to_legacy
from agentfactory.core.terminal.keystrokes import Stroke

MANUAL = Path(__file__).parents[3] / "docs/workspace.md"
KEYS = ["a", "é", "\r", "\x03", "\x1b[A", "\x1bOP", "\x1b[1;5C", "\x1b\r", "\x1bb", "\x1b[13;2u", "\x1b[3~"]


def test_the_manual_has_the_table_of_keys():
    keymap, manual = Keymap({}), MANUAL.read_text(encoding="utf-8")
    tables = [
        f"### {scope.title}\n\n| Keys | Does | Action |\n|---|---|---|\n"
        + "".join(
            f"| {' '.join(f'`{each}`' for each in keymap.all_keys(key.action))} | {key.help} | `{key.action}` |\n"
            for key in scope.keys
        )
        for scope in keys.SCOPES
    ]
    expected = "\n".join(tables)
    if os.environ.get("AF_UPDATE_DOCS"):
        manual = manual[: manual.index(f"### {keys.SCOPES[0].title}\n")] + expected
        MANUAL.write_text(manual, encoding="utf-8")
    assert manual.endswith(expected), "run the tests with AF_UPDATE_DOCS=1"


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
    assert to_legacy(sent) == meant
