"""The last lines that a program printed, as a person would have seen them."""

import re

from agentfactory.core.text.display import escape_controls

_CODES = re.compile(
    r"\x1b(?:\][^\x07\x1b]*(?:\x07|\x1b\\)?|\[[0-?]*[ -/]*[@-~]|[ -/]*[0-~])|[\x00-\x08\x0e-\x1f]"
)


def last_output(tail: bytes, lines: int) -> str:
    """Of a line that was drawn again and again, such as a progress bar, only the last drawing is kept."""
    rows = _CODES.sub("", tail.decode(errors="ignore")).split("\n")
    drawn = (row.rstrip().rpartition("\r")[2] for row in rows)
    return escape_controls("\n".join([row for row in drawn if row][-lines:]))
