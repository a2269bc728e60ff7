"""Textual's terminal driver, with input that keeps its bytes and output that survives a hang-up."""

import codecs
import contextlib
import os
import re
import select
from typing import Any

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message
from textual.messages import ExitApp

from agentfactory.app.workspace.keyboard.splitter import Splitter, is_report
from agentfactory.core.terminal.keystrokes import Stroke
from agentfactory.core.text.display import escape_controls

_ESCAPE_DELAY = 0.025
_NAMES = {"\x1b": "escape", "\x1b\r": "alt+enter", "\x1d": "ctrl+]", "\x1c": "ctrl+\\", "\n": "ctrl+j"}


class Typed(Message):
    """A key or a paste, both as it came and as Textual reads it."""

    def __init__(self, stroke: Stroke, event: events.Key | events.Paste | None) -> None:
        super().__init__()
        self.stroke = stroke
        self.event = event

    @classmethod
    def of(cls, stroke: Stroke) -> "Typed":
        return cls(stroke, _interpret(stroke))

    @classmethod
    def from_event(cls, event: events.Key | events.Paste) -> "Typed":
        """For input that another driver has read, as in a headless run."""
        if isinstance(event, events.Paste):
            return cls(Stroke(event.text, pasted=True), event)
        return cls(Stroke(event.character or ""), event)

    @property
    def key(self) -> str:
        """As the table of keys writes it."""
        if not isinstance(event := self.event, events.Key):
            return ""
        return (
            event.character if event.character and event.is_printable and event.key != "space" else event.key
        )


def _interpret(stroke: Stroke) -> events.Key | events.Paste | None:
    text = stroke.text.encode(errors="replace").decode()
    if stroke.pasted:
        return events.Paste(escape_controls(text.replace("\r\n", "\n").replace("\r", "\n")))
    if text in _NAMES:
        return events.Key(_NAMES[text], None)
    if re.fullmatch("\x1b[ -~]", text):
        return events.Key(f"alt+{text[1]}", None)
    keys = [event for event in XTermParser().feed(text) if isinstance(event, events.Key)]
    return keys[0] if len(keys) == 1 else None


class _Screen:
    """Textual waits for ever on a writer that has failed, so writing to a terminal that has gone must not."""

    def __init__(self) -> None:
        self._file = open(1, "w", encoding="utf-8", errors="replace", buffering=1 << 18, closefd=False)  # noqa: SIM115

    def write(self, text: str) -> None:
        with contextlib.suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        with contextlib.suppress(OSError):
            self._file.flush()


class Driver(LinuxDriver):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._file = _Screen()  # type: ignore[assignment]

    # Textual does this work inside the signal handler, which deadlocks if the signal has interrupted a write.
    def _sigtstp_application(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(super()._sigtstp_application)

    def _sigcont_application(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(super()._sigcont_application)

    def write(self, data: str) -> None:
        if self._writer_thread and self._writer_thread.is_alive():
            super().write(data)

    def start_application_mode(self) -> None:
        if self._key_thread and self._key_thread.is_alive():
            self.suspend_application_mode()  # after SIGSTOP, which gave no warning; or two threads would read
        super().start_application_mode()  # type: ignore[no-untyped-call]
        # Plain keys stay plain, and both kitty's and xterm's protocols tell Shift+Enter from Enter.
        self.write("\x1b[=1u\x1b[>4;2m\x1b[22;2t")

    def stop_application_mode(self) -> None:
        self.write("\x1b[>4m\x1b[23;2t")
        super().stop_application_mode()

    def run_input_thread(self) -> None:
        splitter, reports = Splitter(), XTermParser()
        decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        while not self.exit_event.is_set():
            data = b""
            if select.select([self.fileno], [], [], _ESCAPE_DELAY if splitter.undecided else 0.15)[0]:
                with contextlib.suppress(OSError):
                    data = os.read(self.fileno, 1 << 16)
                if not data:
                    return self.send_message(ExitApp())
            for stroke in splitter.feed(decoder.decode(data)):
                if not stroke.pasted and is_report(stroke.text):
                    for message in reports.feed(stroke.text):
                        self.process_message(message)
                else:
                    self.send_message(Typed.of(stroke))
        return None
