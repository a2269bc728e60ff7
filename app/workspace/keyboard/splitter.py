"""The terminal's input, cut into whole keys and pastes, so that each can be passed on as it came.

Textual's own parser loses Alt+Enter, and lets the rest of a paste that holds an escape code act as keys.
"""

import re

from agentfactory.core.terminal.keystrokes import Stroke

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO[ -~]|\x1b[^\x1b]|.", re.S)
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|O)?")
_KITTY = re.compile(r"\x1b\[(?P<code>\d{1,7})[\d:]*(?:;(?P<modifiers>\d{0,3})[\d:]*(?:;[\d:]*)?)?u")
_XTERM = re.compile(r"\x1b\[27;(?P<modifiers>\d{1,3});(?P<code>\d{1,7})~")
_REPORT = re.compile(r"\x1b\[(?:[IO]|<[-\d;]*[Mm]|\?[\d;]*\$?[a-z]|48;[\d;:]*t)")
_KEYPAD = dict(enumerate("0123456789./*-+\r=", 57399)) | {
    code: f"\x1b[{end}"
    for code, end in enumerate(["D", "C", "A", "B", "5~", "6~", "H", "F", "2~", "3~"], 57417)
}
_SHIFT, _ALT, _CONTROL, _LOCKS = 1, 2, 4, 64 | 128


def is_report(key: str) -> bool:
    """Whether it is a mouse event, a focus change or a reply from the terminal, and so was not typed."""
    return bool(_REPORT.fullmatch(key))


def to_legacy(key: str) -> str:
    """Converts an extended key code to the legacy one that every program understands.

    A key that has no legacy code, such as Shift+Enter, is returned as CSI u.
    """
    if not (found := _KITTY.fullmatch(key) or _XTERM.fullmatch(key)):
        return key
    code, held = int(found["code"]), max(0, int(found["modifiers"] or 1) - 1) & ~_LOCKS
    if 0xD800 <= code <= 0xF8FF or code > 0x10FFFF:
        return _KEYPAD.get(code, "")
    char, prefix = chr(code), "\x1b" if held & _ALT else ""
    if not held & ~_ALT:
        return prefix + char
    if held & ~_ALT == _SHIFT and (char.isprintable() or char == "\t"):
        return prefix + ("\x1b[Z" if char == "\t" else char.upper())
    if held & ~_ALT == _CONTROL and re.fullmatch(r"[ @-_a-z/]", char):
        return prefix + ("\x1f" if char == "/" else chr(code & 0x1F))
    return f"\x1b[{code};{held + 1}u"


class Splitter:
    def __init__(self) -> None:
        self._unread = ""

    @property
    def undecided(self) -> bool:
        """True if the unread input could be Escape or the start of a longer key. Only a timeout can settle that."""
        return bool(self._unread) and not self._unread.startswith(_PASTE_START)

    def feed(self, text: str) -> list[Stroke]:
        """Returns the keys and pastes that are now complete. Feed "" after a timeout, to flush an unfinished key."""
        unread, start, strokes = self._unread + text, 0, []
        while start < len(unread):
            if unread.startswith(_PASTE_START, start):
                if (end := unread.find(_PASTE_END, max(start, len(self._unread) - len(_PASTE_END)))) < 0:
                    break
                strokes.append(Stroke(unread[start + len(_PASTE_START) : end], pasted=True))
                start = end + len(_PASTE_END)
            elif text and _UNFINISHED.fullmatch(unread, start):
                break
            elif found := _KEY.match(unread, start):
                key = found[0]
                strokes += [Stroke(plain)] if (plain := to_legacy(key)) else []
                start += len(key)
        self._unread = unread[start:]
        return strokes
