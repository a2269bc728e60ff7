"""What a host makes of the screens that were recorded from the real agents, beside what af makes of them."""

import shutil
import subprocess
from pathlib import Path

import pytest

from agentfactory.core.harness.catalog import Catalog
from agentfactory.core.sessions.watcher import reading_inputs
from agentfactory.core.shell.scripts import load
from agentfactory.core.status.screen import frame_on, read_screen

RECORDINGS = Path(__file__).parents[2] / "recordings"
AGENTS = ["claude-code", "codex", "opencode", "gemini", "pi", "copilot", "qwen"]
SHELLS = [["sh"], *([["busybox", "sh"]] if shutil.which("busybox") else [])]
_EACH_SCREEN = r"""
for path; do
    eval "$(read_screen <"$path")"
    printf '%s\t%s\t%s\n' "$shown" "$top" "$bottom"
done
"""


def run(shell, harness, body, *paths):
    inputs = reading_inputs(harness) | dict.fromkeys(("data", "socket", "tmux", "id"), "")
    # Debian's BusyBox shell prefers its own awk, sed and grep.
    script = load("sessions/signs").compose(inputs) + body
    done = subprocess.run([*shell, "-s", *paths], input=script, capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout


@pytest.mark.parametrize("shell", SHELLS, ids=lambda words: words[0])
@pytest.mark.parametrize("name", AGENTS)
def test_a_host_sees_an_empty_composer_only_where_af_does(name, shell):
    harness, paths = Catalog({}).get(name), sorted((RECORDINGS / "screens" / name).glob("*.ansi"))
    free = []
    for path, line in zip(paths, run(shell, harness, _EACH_SCREEN, *paths).splitlines(), strict=True):
        shown, top, bottom = line.split("\t")
        if top and shown in ("", "ready"):
            screen = path.read_text()
            seen, frame = read_screen(harness.detect, screen), frame_on(harness.detect, screen)
            assert not (seen.draft or seen.question or seen.composer_hidden or seen.before_typing), path.name
            assert (top, bottom) == (frame.top, frame.bottom), path.name
            free.append(path.stem)
    assert {"ready-1", "done-1"} <= set(free)
    assert name != "qwen" or "done-other-language-light" in free  # which suggests a prompt


@pytest.mark.parametrize("name", ["claude-code", "copilot"])
def test_a_conversation_says_that_a_turn_is_over_only_after_its_last_line(name, tmp_path):
    harness = Catalog({}).get(name)
    lines = (RECORDINGS / "conversations" / f"{name}.jsonl").read_text().splitlines(keepends=True)[:13]
    for count in range(len(lines)):
        (tmp_path / str(count)).write_text("".join(lines[: count + 1]))
    body = 'for path; do file_says_ended "$path" && echo "${path##*/}"; done'
    ended = run(["sh"], harness, body, *(tmp_path / str(count) for count in range(len(lines))))
    # In Claude Code's, a Stop hook overrules the ending at line 9.
    assert ended.split() == {"claude-code": ["4", "5", "12"], "copilot": ["3", "8", "11"]}[name]
