"""The services that views, actions and watchers get from the running workspace.

They depend on these protocols instead of on `Workspace`, which imports them all.
"""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import Protocol

from textual.notifications import SeverityLevel


class Ui(Protocol):
    """Messages to the user, background work and redrawing."""

    quitting: bool

    def show_toast(self, message: str, severity: SeverityLevel = "information", title: str = "") -> None:
        """Shows a toast, unless the same one is already on screen."""

    def dismiss_toasts(self, title: str) -> None:
        """Takes down every toast that has this title."""

    def reporting(self) -> AbstractContextManager[None]:
        """Turns an exception in the block into an error toast."""

    def spawn(self, work: Awaitable[object], *, only: str = "") -> None:
        """Runs work in the background, and reports its errors. It cancels earlier work with the same `only`."""

    def redraw(self) -> None:
        """Redraws the visible views from the state that is already known."""

    def fleet_changed(self) -> None:
        """Rereads the engine's sessions, raises any alerts, and redraws."""

    def copy_text(self, text: str) -> None:
        """Copies to the clipboard, and tells the user."""

    def request_quit(self) -> None:
        """Quits once pending keys are delivered and no other program has the terminal."""


class Terminal(Protocol):
    """The terminal that the workspace runs in."""

    handed_over: bool  # True while another program, such as tmux or a shell, has it

    @property
    def is_focused(self) -> bool: ...

    def write(self, codes: str) -> None:
        """Writes escape codes, in order with the workspace's own output."""

    def copy_to_clipboard(self, text: str) -> None: ...

    def hand_over(self, work: Callable[[], Awaitable[object]]) -> None:
        """Gives the terminal to another program until `work` ends. The fleet is still watched meanwhile."""
