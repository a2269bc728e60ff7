"""This process's standard output. It imports nothing heavy, because `main` needs it before all else."""

import os


def write(data: bytes, descriptor: int = 1) -> None:
    view = memoryview(data)
    while view:
        view = view[os.write(descriptor, view) :]


def style() -> tuple[bool, int | None]:
    """Whether it takes colours, and its width if it is a screen."""
    if not os.isatty(1):
        return False, None
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return colour, os.get_terminal_size(1).columns or None
