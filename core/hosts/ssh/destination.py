"""Where to connect, as people write it for ssh."""

import re
from typing import NamedTuple

_FORM = re.compile(
    r"(?:ssh://)?(?:(?P<user>[^\s,]+)@)?"
    r"(?:\[(?P<bracketed>[\w:.%-]+)\]|(?P<host>\w[^\s:,@/]*|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*))"
    r"(?::(?P<port>[0-9]{1,5}))?"
)


class Destination(NamedTuple):
    user: str | None
    host: str
    port: int | None


def parse_destination(text: str) -> Destination:
    parts = _FORM.fullmatch(text)
    if not parts or not 0 < int(parts["port"] or 22) < 65536:
        raise ValueError(f"{text!r} is not an SSH destination; write an alias or [USER@]HOST[:PORT]")
    port = int(parts["port"]) if parts["port"] else None
    return Destination(parts["user"], parts["bracketed"] or parts["host"], port)
