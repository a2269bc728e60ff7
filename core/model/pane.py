"""A tmux pane."""

from msgspec import Struct

FIRST_SIZE = (120, 40)  # of a new pane


class Pane(Struct, frozen=True, kw_only=True):
    """What tmux says of a session's pane."""

    id: str = ""  # such as `%7`
    piped: bool = True  # its output is being copied somewhere
    activity: int = 0  # when its window last had output, on the host's clock
    dead: bool = False
    exit_code: int | None = None
    pid: int = 0
    attached: bool = False
    width: int = FIRST_SIZE[0]
    height: int = FIRST_SIZE[1]
    cursor: tuple[int, int] | None = None  # column and row; None while hidden
    caret: tuple[int, int] = (0, 0)  # the same even while hidden, for a program that draws its own
    light: bool = False  # its program may have been told of a light background
    alternate: bool = False
    history: int = 0  # lines of scrollback
    title: str = ""
    screen: str | None = None  # `capture-pane -e`; colours may carry on from one row to the next
