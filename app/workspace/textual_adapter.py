"""Every use of Textual's private API, so that upgrading Textual means checking one file.

tests/workspace/test_textual_adapter.py checks each assumption made here, and that no other module makes any.
"""

import contextlib
import threading
from collections.abc import Callable, Iterable
from typing import Any

from textual import events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message
from textual.notifications import Notification
from textual.widget import Widget
from textual.worker import Worker


def toasts(app: App[None]) -> list[Notification]:
    """The toasts that have not expired, oldest first."""
    return list(app._notifications)


def dismiss_toast(app: App[None], toast: Notification) -> None:
    app._unnotify(toast)


def is_exiting(app: App[None]) -> bool:
    """True from the call to `exit`, which is earlier than `is_running` turns false."""
    return app._exit


def write(app: App[None], codes: str) -> None:
    if app._driver:
        app._driver.write(codes)


def when_done(worker: Worker[None], callback: Callable[[], object]) -> None:
    """Calls back when the worker ends, even if it is cancelled before it starts."""
    if worker._task:
        worker._task.add_done_callback(lambda _: callback())


async def run_bindings(app: App[None], key: str) -> bool:
    """Runs the key's binding in Textual's own widgets, such as a text field. False if it has none."""
    return await app._check_bindings(key, priority=True) or await app._check_bindings(key)


def forward_event(widget: Widget, event: events.Event) -> None:
    """Posts an input event to the widget, marked so that the app does not route it again."""
    widget._forward_event(event)


def input_parser() -> Callable[[str], Iterable[Message]]:
    """A new parser, as a function from the terminal's input to Textual's events."""
    return XTermParser().feed


class RecoverableApp(App[None], inherit_bindings=False):
    """An app that decides what to do about an unhandled exception. Textual's own always exits."""

    def recover(self, error: Exception) -> None:
        raise NotImplementedError

    def _handle_exception(self, error: Exception) -> None:
        self.recover(error)


class _Stdout:
    """Ignores write errors. After a hang-up they would end Textual's writer thread, and Textual would hang."""

    def __init__(self) -> None:
        self._file = open(1, "w", encoding="utf-8", errors="replace", buffering=1 << 18, closefd=False)  # noqa: SIM115

    def write(self, text: str) -> None:
        with contextlib.suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        with contextlib.suppress(OSError):
            self._file.flush()


class BaseDriver(LinuxDriver):
    """Textual's terminal driver, made to survive signals and a hang-up. A subclass reads the input."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._file = _Stdout()  # type: ignore[assignment]

    def read_input(self, descriptor: int, stop: threading.Event) -> None:
        """Runs in a thread of its own, and must return soon after `stop` is set."""
        raise NotImplementedError

    def run_input_thread(self) -> None:
        self.read_input(self.fileno, self.exit_event)

    # Textual does this work inside the signal handler, which deadlocks if the signal has interrupted a write.
    def _sigtstp_application(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(super()._sigtstp_application)

    def _sigcont_application(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(super()._sigcont_application)

    def write(self, data: str) -> None:
        if self._writer_thread and self._writer_thread.is_alive():
            super().write(data)

    def start_application_mode(self) -> None:
        # SIGSTOP cannot be caught, so the old input thread is still there on SIGCONT. Two would split the keys.
        if self._key_thread and self._key_thread.is_alive():
            self.suspend_application_mode()
        super().start_application_mode()  # type: ignore[no-untyped-call]
