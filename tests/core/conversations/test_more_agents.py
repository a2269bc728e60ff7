"""Where Grok, Copilot CLI, Qwen Code and pi keep a conversation, and what they wrote against the mock model."""

import json
import os
import subprocess

import pytest

from agentfactory.core.conversations.entries import conversation_id, read_entries
from agentfactory.core.conversations.exchange import find_exchange
from tests.support.timeline import CATALOG, RECORDINGS


def entries_of(harness):
    data = (RECORDINGS / "conversations" / f"{harness}.jsonl").read_bytes()
    return read_entries(CATALOG.get(harness).conversation, data)[0]


@pytest.mark.parametrize(
    ("harness", "prompt", "reply", "ending"),
    [
        ("grok", "SAY hello there", "hello there", "ended"),
        ("grok", "RUN env > env.grok; touch x", None, "interrupted"),
        ("grok", "ERR 400", None, "error"),
        ("grok", "ERR 429", None, "limit"),
        ("copilot", "SAY hello there", "hello there", "ended"),
        ("copilot", "SLOW 20", None, "interrupted"),
        ("copilot", "ERR 400", None, "error"),
        ("copilot", "RUN cp old.txt c.txt; sleep 3", None, "interrupted"),
        # These two mark no end of a turn.
        ("qwen", "SAY hello there", "hello there", "prompt"),
        ("qwen", "RUN cp old.txt c.txt; sleep 3", None, "prompt"),
        ("pi", "SAY hello there", "hello there", "prompt"),
        ("pi", "SAY queued", "queued", "prompt"),
    ],
)
def test_what_came_of_a_prompt(harness, prompt, reply, ending):
    found = find_exchange(entries_of(harness), prompt, 0)
    assert (found.taken, found.reply, found.ending.kind) == (True, reply, ending)


def test_a_prompt_that_a_hook_of_groks_refused():
    found = find_exchange(entries_of("grok"), "SAY FORBIDDEN", 0)
    assert (found.taken, found.ending.kind) == (False, "refused")


_GROK_LIST = json.dumps(
    [{"session_id": "new", "pid": 42, "cwd": "/"}, {"session_id": "other", "pid": 421, "cwd": "/"}], indent=2
)


@pytest.mark.parametrize(
    ("harness", "path", "marks"),
    [
        ("grok", "sessions/%2Fapp/{}/updates.jsonl", {"active_sessions.json": _GROK_LIST}),
        (
            "copilot",
            "session-state/{}/events.jsonl",
            {"session-state/new/inuse.42.lock": "", "session-state/other/inuse.421.lock": ""},
        ),
        (
            "qwen",
            "projects/-app/chats/{}.jsonl",
            {
                "projects/-app/chats/new.runtime.json": '{\n  "pid": 42,\n}',
                "projects/-app/chats/other.runtime.json": '{\n  "pid": 421,\n}',
            },
        ),
        ("pi", "sessions/--app--/2027-01-04T14-43-36-335Z_{}.jsonl", {}),
    ],
)
def test_the_file_is_found_by_its_process_or_else_by_its_id(tmp_path, harness, path, marks):
    folder, agent = tmp_path / "an account", CATALOG.get(harness)
    files = {path.format(name): "" for name in ("old", "new", "other")} | marks
    for age, (name, text) in enumerate(files.items()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        os.utime(folder / name, (age, age))

    def found(conversation, pids):
        env = {"PATH": os.defpath, agent.account[0]: folder, "conversation": conversation, "pids": pids}
        printed = subprocess.run(
            ["sh", "-c", agent.conversation.find], env=env, capture_output=True, text=True
        )
        return conversation_id(agent.conversation, printed.stdout.strip(), "")

    assert (found("old", ""), found("", "7")) == ("old", "")
    assert found("old", "7 42") == ("new" if marks else "old")
