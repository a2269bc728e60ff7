"""How a host is doing, and the ports brought over from it. Plain data; sizes are in bytes."""

import math
from typing import Any

import msgspec
from msgspec import Struct, field


class Gpu(Struct, frozen=True, kw_only=True):
    """A figure that the card does not report, as under MIG or with unified memory, is None."""

    index: int
    name: str
    use: int | None = None  # per cent
    memory_used: int | None = None
    memory_total: int | None = None


class Readings(Struct, frozen=True, kw_only=True):
    host: str
    destination: str = ""
    problem: str = ""  # why it cannot be reached; there are then no figures
    round_trip: float | None = None  # seconds; None for this machine
    load: float | None = None  # over the last minute
    cores: int | None = None
    memory_used: int | None = None
    memory_total: int | None = None
    gpus: tuple[Gpu, ...] = ()
    gpu_memory: dict[str, int] = field(default_factory=dict)  # by session id

    @property
    def trip(self) -> str:
        """The round trip in words, or nothing."""
        return "" if self.round_trip is None else f"{math.ceil(self.round_trip * 1000)} ms"

    def to_json(self) -> dict[str, Any]:
        body: dict[str, Any] = msgspec.to_builtins(self)
        del body["round_trip"]
        return {
            "name": body.pop("host"),
            "ssh": body.pop("destination"),
            "reachable": not self.problem,
            "problem": body.pop("problem") or None,
            "round_trip_ms": None if self.round_trip is None else round(self.round_trip * 1000, 1),
        } | body


class Forward(Struct, frozen=True, kw_only=True):
    host: str
    port: int  # on the host
    local_port: int
    session: str = ""  # the id of the service that listens there

    @property
    def address(self) -> str:
        return f"localhost:{self.local_port}"


def format_memory(used: int | None, total: int | None = None) -> str:
    """`512M`, `3.8G` or `3.8/80G`; empty if it is not known."""

    def gibibytes(size: int) -> str:
        return f"{size / 2**30:.{int(0 < size < 10 << 30)}f}"

    if used is None:
        return ""
    if total is not None:
        return f"{gibibytes(used)}/{gibibytes(total)}G"
    return f"{used >> 20}M" if used < 1 << 30 else f"{gibibytes(used)}G"
