"""Token counts and other figures in what an agent records, as its harness describes them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agentfactory.core.harness.schema import FigureRule, RequestRule
from agentfactory.core.text.display import one_line
from agentfactory.core.text.fields import decode_object, fits, text_at, value_at

_LARGEST = 10**13  # a greater figure is damage, and sums of such would overflow
_LONGEST_NAME = 80


class Request(NamedTuple):
    """One request to a model. A kind of token that the agent does not record is None."""

    id: str
    at: float
    model: str | None
    input: int | None
    output: int | None
    cache_read: int | None
    cache_write: int | None
    cache_write_1h: int | None
    calls: int  # more than 1 where the agent records only a turn's sum
    cost: float | None  # the agent's own figure, in dollars


def number_at(body: object, path: str) -> float | None:
    value = value_at(body, path)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 <= value < _LARGEST else None


def sum_at(body: object, paths: Iterable[str]) -> int | None:
    """A path that begins with `-` is subtracted. None if none of them leads to a number."""
    terms = [
        -number if path.startswith("-") else number
        for path in paths
        if (number := number_at(body, path.removeprefix("-"))) is not None
    ]
    return max(0, int(sum(terms))) if terms else None


def model_at(body: object, path: str) -> str:
    value = value_at(body, path)
    name = next(iter(value), "") if isinstance(value, dict) else value
    return one_line(name, _LONGEST_NAME) if isinstance(name, str) else ""


def fitting(rule: FigureRule, lines: Iterable[bytes]) -> Iterator[object]:
    """The decoded lines that a rule is about."""
    text = rule.has.encode()
    bodies = (decode_object(line.decode(errors="replace")) for line in lines if text in line)
    return (body for body in bodies if body and fits(body, rule.when, rule.unless))


def _request(rule: RequestRule, body: object, at: float) -> Request | None:
    kinds = (rule.input, rule.output, rule.cache_read, rule.cache_write, rule.cache_write_1h)
    fresh, output, read, written, written_1h = (sum_at(body, paths) for paths in kinds)
    if not (fresh or output or read or written):
        return None
    name = " ".join(filter(None, (text_at(body, path) for path in rule.id))) or repr(at)
    # An agent that knows no price for a model writes 0.
    cost = (number_at(body, rule.cost) or 0) / max(1, rule.per_dollar) or None
    calls, model = sum_at(body, [rule.count]) or 1, model_at(body, rule.model) or None
    return Request(name, at, model, fresh, output, read, written, written_1h, calls, cost)


def read_spending(rules: Sequence[RequestRule], body: object, at: float | None) -> Request | float | None:
    """A request, or the dollars of the whole conversation so far, by the first rule that fits."""
    for rule in rules:
        if fits(body, rule.when, rule.unless):
            if rule.total_cost:
                return number_at(body, rule.total_cost) or None
            return None if at is None else _request(rule, body, at)
    return None
