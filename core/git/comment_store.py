"""Comments on a session's diff. They are stored until they have reached its agent."""

from collections.abc import Callable, Collection, Sequence

import anyio
from msgspec import Struct

from agentfactory.core.fleet.engine import Engine
from agentfactory.core.git.review import Comment, review_prompt
from agentfactory.core.input import delivery
from agentfactory.core.model.errors import AfError
from agentfactory.core.store.documents import Documents


class _Review(Struct):
    id: str
    comments: list[Comment]


def _store(engine: Engine) -> Documents[_Review]:
    return Documents(engine.database, "review", _Review)


async def _change(
    engine: Engine, session_id: str, change: Callable[[list[Comment]], list[Comment]]
) -> list[Comment]:
    def apply(stored: _Review | None) -> _Review:
        return _Review(session_id, change(stored.comments if stored else []))

    return (await _store(engine).update(session_id, apply)).comments


async def comments(engine: Engine, session_id: str) -> list[Comment]:
    review = await _store(engine).get(session_id)
    return review.comments if review else []


async def replace(engine: Engine, session_id: str, old: Comment | None, new: Comment | None) -> list[Comment]:
    """Adds, edits or deletes one comment, and returns them all."""

    def change(stored: list[Comment]) -> list[Comment]:
        others = [each for each in stored if each not in (old, new)]
        return [*others, new] if new else others

    return await _change(engine, session_id, change)


async def send(engine: Engine, session_id: str) -> Sequence[Comment]:
    """Sends the comments as one prompt and returns them. If the send fails, they all stay."""
    sent = await comments(engine, session_id)
    if not sent:
        raise AfError("there are no comments to send; write one first")
    await delivery.send(engine, session_id, review_prompt(sent), literal=True)
    with anyio.CancelScope(shield=True):
        await _change(engine, session_id, lambda stored: [each for each in stored if each not in sent])
    return sent


async def discard(engine: Engine, session_ids: Collection[str]) -> None:
    for review in await _store(engine).all():
        if review.id in session_ids:
            await _store(engine).remove(review.id)
