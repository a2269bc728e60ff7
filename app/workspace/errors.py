"""How an exception is worded for the user."""

import re
from collections.abc import Callable

from agentfactory.core.model.errors import AfError, sole_error
from agentfactory.core.text.display import one_line

# The commands that a message may advise, and the actions that do the same here.
_ACTIONS = {"attach": "attach", "answer": "inbox", "inbox": "inbox", "logs": "logs", "send": "send"}


def describe_error(raised: BaseException) -> str:
    error = sole_error(raised)
    return one_line(str(error) if isinstance(error, AfError) else f"unexpected {error!r}", 600)


def with_keys(message: str, key_for: Callable[[str], str]) -> str:
    """Turns a message's advice for a shell into advice for the workspace."""

    def advice(found: re.Match[str]) -> str:
        action = _ACTIONS.get(found[1])
        key = action and key_for(action)
        return f"{action} ({key})" if key else f":{found[1]}{found[2] or ''}"

    message = re.sub(r", or give --force before the text|; see af peek \w+", "", message)
    commands = "|".join(
        [*_ACTIONS, "peek", "doctor", "resume", "close", "rm", "result", "host", "defs", "status"]
    )
    return re.sub(
        rf"(?:(?<=with )|(?<=see )|(?<=use )|(?<=or )|(?<=; ))af ({commands})\b( [a-z0-9]{{6}}\b)?",
        advice,
        message,
    )
