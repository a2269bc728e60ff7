"""What is said to a host's shell, and how its replies are read."""

import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from agentfactory.core.hosts.base import Probe
from agentfactory.core.hosts.ssh import wire
from agentfactory.core.shell.scripts import assign

MARK = "0123456789abcdef"
TEXT = st.text(st.sampled_from("'\"\\!$%\n\t07 é") | st.characters(codec="utf-8", exclude_characters="\0"))


@settings(max_examples=40)
@given(TEXT)
def test_any_text_survives_the_command_line(text):
    line = wire.for_any_shell(assign(text=text) + 'printf %s "$text"')
    assert line.isascii() and line.isprintable() and "!" not in line and "\\\\" not in line
    assert subprocess.run(["sh", "-c", line], capture_output=True).stdout.decode() == text


@given(st.binary(), st.lists(st.binary() | st.just(b"\n") | st.just(b"\nfedcba9876543210 .\n")))
def test_sections_hold_any_bytes_after_any_banner(banner, bodies):
    reply = banner + b"".join(f"\n{MARK} part {n}\n".encode() + body for n, body in enumerate(bodies))
    *parts, last = wire.sections(MARK, reply + wire.ending(MARK))
    assert parts == [(["part", str(n)], body) for n, body in enumerate(bodies)]
    assert last == (["."], b"")


def test_a_file_that_came_short_is_never_taken_for_whole():
    reply = [
        wire.Section(["file", "0", "5", "9,5", "2", "3"], b"..abc and more"),
        wire.Section(["file", "1", "5", "9.5", "2", "3"], b"..ab"),
    ]
    assert wire.chunks(reply, {"0": "/a", "1": "/b"}) == ({"/a": (5, b"abc", 9.5)}, ["/b"])


def test_a_request_that_is_cut_anywhere_runs_nothing():
    request = wire.request(MARK, "echo ran")
    ends = range(request.rindex(b"}") + 1)
    assert not any(subprocess.run(["sh"], input=request[:end], capture_output=True).stdout for end in ends)
    assert subprocess.run(["sh"], input=request, capture_output=True).stdout == b"ran\n"


def test_paths_and_commands_are_sent_once():
    names, probes = wire.Names(), [Probe(f"/long/path/{n}", n, tmux=f"capture {n}") for n in range(100)]
    first, second = (names.read_request(probes, "census", 3, 0.25)[0] for _ in range(2))
    assert "/long/path/99" in first and "path" not in second and "capture" not in second
