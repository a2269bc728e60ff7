"""From screens and text to rows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from agentfactory.widgets import ansi, spans, tiles
from agentfactory.widgets.palette import DARK, LIGHT
from agentfactory.widgets.pane import crop

WIDE_TEXT = st.text("ab 世界📚é-", max_size=40)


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
    assert spans.width_of(spans.justify([(left, ""), (left, "bold")], [(right, "")], width)) == width


@given(WIDE_TEXT, st.integers(2, 20))
def test_wrapping_loses_only_spaces(text, width):
    lines = spans.wrap(text, width)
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
