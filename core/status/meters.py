"""A session's meters in words."""

import time
from typing import NamedTuple

from agentfactory.core.model.meters import NEARLY_FULL, Meters
from agentfactory.core.text.display import joined
from agentfactory.core.text.durations import format_age


class Gauge(NamedTuple):
    label: str
    figure: str  # empty if it is not known
    percent: int | None

    @property
    def is_nearly_full(self) -> bool:
        return (self.percent or 0) >= NEARLY_FULL

    def __str__(self) -> str:
        """A warning has a mark, since colour alone may not show."""
        return joined(self.label, self.figure + "!" * self.is_nearly_full, between=" ")


def format_tokens(count: int) -> str:
    """`950`, `1.6k`, `162k` or `1.0M`."""
    for unit, size in (("G", 10**9), ("M", 10**6), ("k", 10**3)):
        if count >= max(1000, size * 0.9995):
            return f"{count / size:.{int(count < size * 9.95)}f}{unit}"
    return str(count)


def context_gauge(meters: Meters, label: str = "") -> Gauge:
    """A percentage, or tokens where the window is not known."""
    if (percent := meters.context_percent) is not None:
        return Gauge(label, f"{percent}%", percent)
    return Gauge(label, format_tokens(meters.context) if meters.context else "", None)


def limit_gauges(meters: Meters) -> list[Gauge]:
    return [Gauge(each.period, f"{each.percent}%", each.percent) for each in meters.limits]


def described(meters: Meters) -> dict[str, str]:
    """Those that are known, by name."""
    context = f"{format_tokens(meters.context)} tokens" if meters.context else ""
    if meters.context_percent is not None:
        context = f"{meters.context_percent}%, {context} of {format_tokens(meters.window)}"
    fields = {"model": meters.model, "context": context}
    for each in meters.limits:
        resets = each.resets_at and f"resets in {format_age(each.resets_at - time.time())}"
        fields[f"{each.period} limit"] = joined(f"{each.percent}%", resets or "", between=", ")
    return {name: text for name, text in (fields | {"warning": meters.warning}).items() if text}
