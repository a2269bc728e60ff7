"""The turns that were not asked through af's queue: prompts that were sent, or typed by a person.

They are worked out from the session's conversation, and nothing about them is stored.
"""

import time
from bisect import bisect_left
from collections.abc import Sequence

from msgspec.structs import replace

from agentfactory.core.conversations.entries import Entry
from agentfactory.core.conversations.exchange import find_exchange, same_prompt
from agentfactory.core.history.messages import as_typed
from agentfactory.core.history.reader import History
from agentfactory.core.turns import progress
from agentfactory.core.turns.ledger import ENDED_FIRST
from agentfactory.core.turns.queue import TurnQueue
from agentfactory.core.turns.turn import Turn

_MOST_OVERTAKING = 5  # prompts that may be recorded between a turn's delivery and its own
_WRITING_LAG = 1.0
_CLOCK_ERROR = 1.0  # two readings of a remote host's clock differ by less than this


def _places(entries: Sequence[Entry]) -> list[int]:
    return [index for index, entry in enumerate(entries) if entry.kind == "prompt"]


def _not_asked(entries: Sequence[Entry], turn_queue: TurnQueue) -> list[int]:
    """Where the prompts are that no asked turn accounts for. Each such turn has the first that is like its own."""
    places, ledger = _places(entries), turn_queue.ledger
    for turn_id, since in ledger.typed_at.items():
        turn, start = ledger.turns[turn_id], bisect_left(places, since, key=lambda at: entries[at].written_at)
        for place in places[start : start + _MOST_OVERTAKING]:
            is_in_time = turn.ended_at is None or entries[place].at <= turn.ended_at + _CLOCK_ERROR
            if is_in_time and same_prompt(ledger.as_typed(turn.prompt), entries[place].text):
                places.remove(place)
                break
    return places


def _turn(entries: Sequence[Entry], place: int, turn_queue: TurnQueue) -> Turn:
    handle, prompt = turn_queue.handle, entries[place]
    state = handle.state
    end = next((at for at in range(place + 1, len(entries)) if entries[at].kind == "prompt"), len(entries))
    exchange = find_exchange(entries[place:end], prompt.text, prompt.at)
    turn = Turn(
        id=f"{handle.id}.{round(prompt.written_at * 1000):x}",
        session=handle.id,
        name=handle.record.name,
        host=handle.host.name,
        prompt=as_typed(prompt.text),
        asked_at=prompt.at,
        delivered_at=prompt.at,
    )
    ending = progress.recorded_ending(exchange)
    # The status may be a moment ahead of the file, or behind it.
    is_in_doubt = exchange.reply is None and (
        state.input.unanswered or time.time() - state.verdict.at < _WRITING_LAG
    )
    if not ending and end == len(entries) and state.live and (state.in_turn or is_in_doubt):
        running, detail = progress.running_state(state, turn_queue.engine.settings, time.time())
        return replace(turn, state=running, detail=detail)
    if not ending and exchange.reply is not None:
        ending = "done", exchange.reply
    was_cut_off = end == len(entries) and not state.live and state.in_turn
    how, text = ending or (("failed", ENDED_FIRST) if was_cut_off else ("interrupted", progress.NO_REPLY))
    result, detail = (text, "") if how == "done" else (None, text)
    return replace(turn, state=how, result=result, detail=detail, ended_at=entries[end - 1].at)


async def unasked_turns(
    turn_queue: TurnQueue, prompts: int | None = None, history: History | None = None
) -> list[Turn]:
    """Those among the session's latest `prompts`, or all. Oldest first. `history` is one just opened."""
    handle = turn_queue.handle
    if not handle.harness.has_history:
        return []
    history = history or History(handle)
    await history.read_until(lambda entries: prompts and len(_places(entries)) >= prompts)
    entries = history.entries
    wanted = set(_places(entries)[-(prompts or 0) :])
    return [_turn(entries, place, turn_queue) for place in _not_asked(entries, turn_queue) if place in wanted]
