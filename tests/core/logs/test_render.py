import re
import textwrap

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agentfactory.core.logs.render.renderer import LogRenderer


def readable(*blocks):
    transcript = LogRenderer((40, 5))
    return (b"".join(map(transcript.feed, blocks)) + transcript.finish()).decode()


def frames(lines, height=4):
    """A program that repaints its last lines and a footer, as full-screen agents do."""
    for end in range(1, len(lines) + 1):
        rows = [*lines[max(0, end - height) : end], f"working {end}"]
        yield ("\x1b[H" + "\r\n".join(f"\x1b[2K{row}" for row in rows)).encode()


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (b"one\r\ntwo", "one\ntwo\n"),
        (b"long line\rshort\r\n", "shortline\n"),
        (b"long line\r\x1b[Kshort\r\n", "short\n"),
        (b"ab\x08\x08c\x07\r\n", "cb\n"),
        ("\x1b[1;38;2;1;2;3m世界\x1b[m\x1b]8;;x\x1b\\\r\n".encode(), "世界\n"),
        (b"before\r\n\x1b[?1049h\x1b[Heditor\x1b[?1049lafter\r\n", "before\neditor\nafter\n"),
    ],
)
def test_whole_and_byte_by_byte(raw, text):
    assert readable(raw) == text
    assert readable(*(raw[index : index + 1] for index in range(len(raw)))) == text


def test_lines_that_the_cursor_goes_back_to():
    assert readable(b"a 1%\r\nb 1%\r\n\x1b[2Aa 9%\r\nb 9%\r\n") == "a 9%\nb 9%\n"


def test_a_scrolled_region():
    assert readable(b"\x1b[Ha\r\nb\r\nc\r\nfooter\x1b[1;3r\x1b[2S\x1b[2;1Hd") == "a\nb\nc\nd\n\nfooter\n"


def test_repainted_lines_come_once():
    lines = [f"line {number}" for number in range(20)]
    assert readable(*frames(lines)).splitlines() == [*lines, "working 20"]


def test_a_follower_gets_steady_lines_once():
    transcript, lines, out = LogRenderer((40, 5)), [f"line {number}" for number in range(9)], b""
    for frame in frames(lines):
        out += transcript.feed(frame) + transcript.settle()
    assert (out + transcript.finish()).decode().splitlines() == [*lines, "working 9"]


def test_history_that_is_drawn_again_at_another_width_comes_once():
    words = " ".join(f"word{number}" for number in range(120))

    def drawn(width):
        return f"\x1b[8;5;{width}t\x1b[2J\x1b[H".encode() + "\r\n".join(textwrap.wrap(words, width)).encode()

    later = b"\r\nword1\r\n" + b"more\r\n" * 6
    assert readable(drawn(40), drawn(70), drawn(30), later).split() == [
        *words.split(),
        "word1",
        *["more"] * 6,
    ]


def test_strings_that_never_end_and_moves_past_the_edge_are_read_in_passing():
    """Read naively, they take minutes and gigabytes."""
    assert len(readable(b"\x1b\x1bP" * 100_000)) <= 100_001
    assert len(readable(b"\x1b[9999Cx" * 100_000)) < 102_000


PIECES = [each.encode() for each in ["\x1b[", "1049", *"\x1b[]HAJKrL?h;9\r\n\x07\x9b世x"]]


@given(st.lists(st.one_of(st.binary(max_size=30), st.lists(st.sampled_from(PIECES)).map(b"".join))))
@example([b"\x1b[A\x1b[4J"])
def test_no_control_code_gets_through(blocks):
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", readable(*blocks))
