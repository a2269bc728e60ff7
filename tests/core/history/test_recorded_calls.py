"""A shell call, an edit and a new file, as each real agent recorded them."""

import pytest

from agentfactory.core.conversations.entries import Call, read_lines
from agentfactory.core.history.calls import describe
from agentfactory.core.history.messages import messages_of
from agentfactory.core.history.reader import read_reported
from tests.support.timeline import CATALOG, RECORDINGS

FILES = {path.stem: path for path in sorted((RECORDINGS / "conversations/tools").iterdir())}


def calls(name):
    harness, data = CATALOG.get(name), FILES[name].read_bytes()
    entries, _ = (
        read_lines(harness.conversation, data) if harness.conversation else read_reported(harness, data)
    )
    return [each.text.replace("/srv/demo/", "") for each in messages_of(entries)]


@pytest.mark.parametrize("name", FILES)
def test_a_command_is_shown_as_run_and_an_edit_as_a_diff(name):
    command, *rest = calls(name)
    assert command == "$ wc -l notes.txt"
    assert any("--- notes.txt\n+++ notes.txt\n" in each and "\n-two\n+2" in each for each in rest)
    assert any("+++ new.txt\n@@ the whole file @@\n+hi" in each for each in rest)
    assert not any("{" in each for each in rest)


def test_a_deleted_file_is_not_shown_as_added():
    assert calls("codex")[-1] == "Edit new.txt\n--- new.txt\n+++ /dev/null\n-hi"


def test_a_file_that_was_only_moved():
    change = {"type": "update", "unified_diff": "", "move_path": "b"}
    assert describe(Call("FileChange", {"changes": {"a": change}})) == "Edit a\n--- a\n+++ b"


def test_a_question_is_shown_in_its_words():
    assert (
        describe(Call("ask_user", {"questions": [{"question": "Which?", "options": []}]}))
        == "ask_user Which?"
    )
