"""Keys that users rebind, in each agent's own settings as its manual spells them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.input.keymap import read_bindings
from agentfactory.core.input.keys import key_arguments
from tests.support.timeline import CATALOG

CTRL_J, CTRL_X, CTRL_Y = (f"\x1b[{ord(letter)};5u" for letter in "jxy")
CTRL_ENTER, ALT_ENTER = "\x1b[13;5u", "\x1b[13;3u"


@pytest.mark.parametrize(
    ("harness", "settings", "submit", "queue"),
    [
        ("claude-code", "", ["Enter"], ["Enter"]),
        ("claude-code", '{"enter": "chat:newline",\r\n "ctrl+j" : "chat:submit"}', [CTRL_J], [CTRL_J]),
        ("claude-code", '{"ctrl+j": "chat:submit", "enter": "chat:submit"}', ["Enter"], ["Enter"]),
        ("claude-code", '{"ctrl+x ctrl+j": "chat:submit"}', [CTRL_X, CTRL_J], [CTRL_X, CTRL_J]),
        ("claude-code", '{"s": "chat:submit", "hyper+j": "chat:submit"}', ["Enter"], ["Enter"]),
        (
            "codex",
            '[tui.keymap.composer]\n# submit = "f5"\nsubmit = ["ctrl-enter", "ctrl-j"]',
            [CTRL_ENTER],
            ["Tab"],
        ),
        ("codex", "[tui.keymap]\ncomposer = { queue = 'alt-enter' }", ["Enter"], [ALT_ENTER]),
        (
            "gemini",
            '[{"command": "-input.submit", "key": "enter"},\n {"keys": ["ctrl+y"], "command": "input.submit"}]',
            [CTRL_Y],
            ["Tab"],
        ),
        ("opencode", '{"keybinds": {"input_submit": "<leader>s,ctrl+return"}}', [CTRL_ENTER], [CTRL_ENTER]),
        ("opencode", '{"keybinds": {"input_submit": "ctrl+j,return"}}', ["Enter"], ["M-KPEnter"]),
    ],
)
def test_the_submit_and_queue_keys(harness, settings, submit, queue):
    assert read_bindings(CATALOG.get(harness), settings)[:2] == (submit, queue)


def test_a_rebound_interrupt_is_pressed_as_often_as_the_usual_one():
    assert read_bindings(CATALOG.get("opencode"), '"session_interrupt": "ctrl+y"').interrupt == [CTRL_Y] * 2


@given(
    st.lists(st.sampled_from(["ctrl", "shift", "+", "-", " ", "enter", "f1", ";", "'", "$(", "é", "\\", "^"]))
)
def test_whatever_the_settings_say_is_pressed_as_keys(parts):
    found = read_bindings(CATALOG.get("claude-code"), f'"{"".join(parts)}": "chat:submit"')
    assert found.submit
    assert all(key_arguments(key).startswith(("-H ", "-- ")) and "\n" not in key for key in found.submit)
