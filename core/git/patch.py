"""Reads git's unified diffs."""

import codecs
import re
from typing import Literal, NamedTuple

from msgspec import Struct

Change = Literal["added", "deleted", "modified", "renamed"]
Kind = Literal["hunk", "context", "added", "removed", "note"]

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_CHANGES: dict[str, Change] = {"new file": "added", "deleted file": "deleted"}
_KINDS: dict[str, Kind] = {"+": "added", "-": "removed", " ": "context", "": "context"}


class Line(NamedTuple):
    kind: Kind
    text: str  # without its sign
    old: int = 0  # line numbers; 0 on a side where it is absent
    new: int = 0


class FileDiff(Struct, frozen=True):
    path: str
    change: Change
    old_path: str
    added: int = 0
    removed: int = 0
    binary: bool = False
    mode: str = ""  # "100644 → 100755", if it changed
    hunks: str = ""

    def lines(self) -> list[Line]:
        lines, old, new = [], 0, 0
        for row in self.hunks.split("\n") if self.hunks else ():
            kind = _KINDS.get(row[:1])
            if kind:
                in_old, in_new = kind != "added", kind != "removed"
                lines.append(
                    Line(kind, row[1:].removesuffix("\r"), old if in_old else 0, new if in_new else 0)
                )
                old, new = old + in_old, new + in_new
            elif hunk := _HUNK.match(row):
                old, new = int(hunk[1]), int(hunk[2])
                lines.append(Line("hunk", row))
            else:
                lines.append(Line("note", row.removeprefix("\\ ")))
        return lines

    def to_json(self) -> dict[str, object]:
        return {
            key: getattr(self, key) for key in ("path", "change", "old_path", "added", "removed", "binary")
        }


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")


def _file(section: str) -> FileDiff:
    head, marker, rest = section.partition("\n@@ ")
    hunks = (marker[1:] + rest).removesuffix("\n") if marker else ""
    names = head.partition("\n")[0]
    facts = dict(
        re.findall(r"(?m)^(rename from|rename to|new file|deleted file|old mode|new mode|Binary) (.*)", head)
    )
    change: Change
    if "rename to" in facts:
        change, old_path, path = "renamed", _unquoted(facts["rename from"]), _unquoted(facts["rename to"])
    else:
        change = next((_CHANGES[fact] for fact in facts if fact in _CHANGES), "modified")
        # A path may hold spaces, but here the old and the new one are the same, so the line splits in its
        # middle.
        old_path = path = _unquoted(names[len(names) // 2 + 1 :])[2:]
    mode = f"{facts['old mode']} → {facts['new mode']}" if "new mode" in facts else ""
    return FileDiff(
        path, change, old_path, hunks.count("\n+"), hunks.count("\n-"), "Binary" in facts, mode, hunks
    )


def parse(patch: bytes) -> list[FileDiff]:
    """The files of a patch. Their lines are not taken apart until they are asked for."""
    text = "\n" + patch.decode(errors="replace").removesuffix("\n")
    return [_file(section) for section in text.split("\ndiff --git ")[1:]]
