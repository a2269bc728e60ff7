"""How an exception is worded for the user."""

from agentfactory.core.model.errors import AfError, sole_error
from agentfactory.core.text.display import one_line


def describe_error(raised: BaseException) -> str:
    error = sole_error(raised)
    return one_line(str(error) if isinstance(error, AfError) else f"unexpected {error!r}", 600)
