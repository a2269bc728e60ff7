"""The terminal driver. It keeps each key's original bytes, so that they can be forwarded to an agent."""

import codecs
import contextlib
import os
import re
import select
import threading

from textual import events
from textual.message import Message
from textual.messages import ExitApp

from agentfactory.app.workspace.keyboard.splitter import Splitter, is_report
from agentfactory.app.workspace.textual_adapter import BaseDriver, input_parser
from agentfactory.core.terminal.keystrokes import Stroke
from agentfactory.core.text.display import escape_controls

_ESCAPE_DELAY = 0.025
_NAMES = {"\x1b": "escape", "\x1b\r": "alt+enter", "\x1d": "ctrl+]", "\x1c": "ctrl+\\", "\n": "ctrl+j"}


class KeyInput(Message):
    """A key or a paste, both as raw text and as Textual's event."""

    def __init__(self, stroke: Stroke, event: events.Key | events.Paste | None) -> None:
        super().__init__()
        self.stroke = stroke
        self.event = event

    @classmethod
    def of(cls, stroke: Stroke) -> "KeyInput":
        return cls(stroke, _interpret(stroke))

    @classmethod
    def from_event(cls, event: events.Key | events.Paste) -> "KeyInput":
        """Wraps an event that another driver has read, as in a headless test."""
        if isinstance(event, events.Paste):
            return cls(Stroke(event.text, pasted=True), event)
        return cls(Stroke(event.character or ""), event)

    @property
    def key(self) -> str:
        """The key's name as the table of keys writes it, or "" for a paste."""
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
    keys = [event for event in input_parser()(text) if isinstance(event, events.Key)]
    return keys[0] if len(keys) == 1 else None


class Driver(BaseDriver):
    def start_application_mode(self) -> None:
        super().start_application_mode()
        # Turn on kitty's and xterm's key protocols, which tell Shift+Enter from Enter, and save the title.
        self.write("\x1b[=1u\x1b[>4;2m\x1b[22;2t")

    def stop_application_mode(self) -> None:
        self.write("\x1b[>4m\x1b[23;2t")
        super().stop_application_mode()

    def read_input(self, descriptor: int, stop: threading.Event) -> None:
        splitter, parse_report = Splitter(), input_parser()
        decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        while not stop.is_set():
            data = b""
            if select.select([descriptor], [], [], _ESCAPE_DELAY if splitter.undecided else 0.15)[0]:
                with contextlib.suppress(OSError):
                    data = os.read(descriptor, 1 << 16)
                if not data:
                    return self.send_message(ExitApp())
            for stroke in splitter.feed(decoder.decode(data)):
                if not stroke.pasted and is_report(stroke.text):
                    for message in parse_report(stroke.text):
                        self.process_message(message)
                else:
                    self.send_message(KeyInput.of(stroke))
        return None
