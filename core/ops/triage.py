"""Who needs the user, and answering them."""

import re
from collections.abc import Iterable

from agentfactory.core.errors import AfError, UsageError
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.model import Question, Session
from agentfactory.core.ops import listing
from agentfactory.core.ops.keys import press
from agentfactory.core.ops.sending import deliver


class DialogChangedError(AfError):
    """The dialog is not the one that the user was shown. Nothing was sent."""


def in_inbox_order(sessions: Iterable[Session]) -> list[Session]:
    """Blocked first, longest first, then finished and unseen."""
    return sorted(
        (each for each in sessions if each.needs_user), key=lambda each: (not each.blocked, each.since)
    )


async def inbox(engine: Engine) -> list[Session]:
    """The sessions that need the user."""
    return in_inbox_order(await listing.status(engine))


async def mark_seen(engine: Engine, session: str) -> None:
    """Takes a finished turn out of the inbox, for every af that looks at this host."""
    agent = await find(engine, session)
    if not agent.session.seen:
        await agent.note("seen")
        await agent.look()


def pick(question: Question, choice: str) -> int:
    """The index of the option that `N`, `yes` or `no` means. `yes` is the narrowest approval."""
    options = question.options
    if choice.isascii() and choice.isdigit():
        if not 1 <= int(choice) <= len(options):
            raise UsageError(f"the dialog has {len(options)} options; af inbox shows them")
        return int(choice) - 1
    if choice not in ("yes", "no"):
        raise UsageError(f"{choice!r} is not an answer; give a number, yes or no")
    wanted = r"(?i)(yes|allow|trust|approve)\b" if choice == "yes" else r"(?i)(no|reject|deny|cancel)\b"
    broad = r"(?i)always|don.t ask|all\b|session|switch|auto"
    for index, option in enumerate(options):
        if re.match(wanted, option) and (choice == "no" or not re.search(broad, option)):
            return index
    raise AfError(f"no option means a plain {choice}; give its number, as af inbox shows")


async def answer(engine: Engine, session: str, choice: str | int, *, shown: Question | None = None) -> str:
    """Picks an option of the dialog on screen, and returns its text. With `shown`, only of that dialog."""
    agent = await find(engine, session, fresh=True)
    agent.require_live()
    sight, name = agent.state.sight, agent.record.name
    if shown and shown != sight.question:
        raise DialogChangedError(f"{name} no longer shows that dialog; nothing was sent")
    if not sight.question:
        raise AfError(f"{name} shows no dialog; use af send for text")
    if sight.state == "prompt" and choice in ("yes", "no"):
        word = str(choice) if re.search(r"(?i)yes/no", sight.question.text) else str(choice)[0]
        await deliver(engine, agent, word)
        return str(choice)
    index = pick(sight.question, str(choice))
    if sight.numbered:
        keys = [str(index + 1)]
    else:
        steps = index - (sight.selected or 0)
        keys = ["Down" if steps > 0 else "Up"] * abs(steps) + ["Enter"]
    if not await press(agent, keys, expected=[*sight.question.text.splitlines(), *sight.question.options]):
        raise DialogChangedError(f"{name} no longer shows that dialog; nothing was sent")
    return sight.question.options[index]
