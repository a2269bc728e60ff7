"""How full a session's context and its plan's limits are, by the agent's own latest figures."""

from msgspec import Struct, structs

NEARLY_FULL = 80  # percent


class Limit(Struct, frozen=True):
    period: str  # such as `5h` or `7d`
    percent: int
    resets_at: float | None = None


class Meters(Struct, frozen=True, omit_defaults=True):
    """What is empty or 0 is not known."""

    model: str = ""
    context: int = 0  # tokens
    window: int = 0
    limits: tuple[Limit, ...] = ()

    @property
    def context_percent(self) -> int | None:
        return min(100, 100 * self.context // self.window) if self.context and self.window else None

    @property
    def warning(self) -> str:
        full = [("the context", self.context_percent or 0)]
        full += [(f"the {each.period} limit", each.percent) for each in self.limits]
        return "; ".join(f"{percent}% of {what} is used" for what, percent in full if percent >= NEARLY_FULL)

    def as_of(self, now: float) -> "Meters":
        """Less the limits that have been reset since they were read."""
        current = tuple(each for each in self.limits if each.resets_at is None or each.resets_at > now)
        return self if current == self.limits else structs.replace(self, limits=current)
