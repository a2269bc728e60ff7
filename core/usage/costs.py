"""Adds up a session's requests, day by day, at the agent's own figures or else at list prices."""

import importlib.util
import os
import time
import warnings
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

from agentfactory.core.store.usage_index import Batch


class Amount(NamedTuple):
    """Tokens and their cost. A kind of token that no agent recorded is None."""

    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    known_cost: float | None = None  # of the requests that have a price
    is_partial: bool = False  # some have none
    is_estimate: bool = False


class Spending(NamedTuple):
    model: str | None  # that of the latest request
    days: dict[str, Amount]
    has_copies: bool  # some of its requests are credited to another session


def total(amounts: Iterable[Amount]) -> Amount:
    columns = list(zip(Amount(), *amounts, strict=True))
    fresh, output, read, written, cost = (
        sum(known) if (known := [each for each in column if each is not None]) else None
        for column in columns[:5]
    )
    return Amount(fresh, output, read, written, cost, any(columns[5]), any(columns[6]))


def basis() -> str:
    """Sums must be worked out again when this changes: with the prices, or with where a day begins."""
    library = importlib.util.find_spec("genai_prices")
    installed_at = os.path.getmtime(library.origin) if library and library.origin else 0
    return f"{installed_at} {time.timezone} {time.tzname}"


def _list_price(batch: Batch, model: str) -> float | None:
    """By the prices that come with the library. It would fetch newer ones only if it were asked to."""
    from genai_prices import Usage, calc_price

    def mean(tokens: int | None) -> Decimal:
        return round(Decimal(tokens or 0) / batch.calls, 9)

    read, written = mean(batch.cache_read), mean(batch.cache_write)
    try:
        with warnings.catch_warnings(action="ignore"):
            usage = Usage(
                input_tokens=mean(batch.input) + read + written,
                output_tokens=mean(batch.output),
                cache_read_tokens=read,
                cache_write_tokens=written,
                cache_write_1h_tokens=mean(batch.cache_write_1h),
            )
            at = datetime.fromtimestamp(batch.last_at, UTC)
            price = calc_price(usage, model.rpartition("/")[2], genai_request_timestamp=at).total_price
    except (LookupError, ValueError):
        return None
    return float(price) * batch.calls or None


def _amount(batch: Batch, cost: float | None, *, is_estimate: bool = False) -> Amount:
    tokens = (batch.input, batch.output, batch.cache_read, batch.cache_write)
    return Amount(*tokens, cost, cost is None, is_estimate and cost is not None)


def _priced(batches: Sequence[Batch], usual_model: str | None) -> list[Amount]:
    """For the batches of one conversation."""
    amounts = [
        _amount(each, each.cost)
        if each.cost or each.is_copy or not (model := each.model or usual_model)
        else _amount(each, _list_price(each, model), is_estimate=True)
        for each in batches
    ]
    whole = batches[0].total_cost
    # The total of a fork may include what another session is charged for. One that is well below the list price
    # lacks a run that was killed before the agent could write its total down.
    if not whole or any(each.is_copy for each in batches) or whole < 0.95 * (total(amounts).known_cost or 0):
        return amounts
    sizes = [sum(filter(None, each[:4])) for each in amounts]
    return [_amount(each, whole * size / sum(sizes)) for each, size in zip(batches, sizes, strict=True)]


def add_up(batches: list[Batch]) -> Spending:
    model = max(((each.last_at, each.model) for each in batches if each.model), default=(0, None))[1]
    days: dict[str, list[Amount]] = {}
    for conversation in {each.conversation for each in batches}:
        own = [each for each in batches if each.conversation == conversation]
        for batch, amount in zip(own, _priced(own, model), strict=True):
            if not batch.is_copy and batch.day:
                days.setdefault(batch.day, []).append(amount)
    has_copies = any(each.is_copy for each in batches)
    return Spending(model, {day: total(amounts) for day, amounts in days.items()}, has_copies)
