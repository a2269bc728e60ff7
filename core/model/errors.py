"""Every failure that a user can meet, with its exit code. A message names the cause and what to do."""


class AfError(Exception):
    """The operation failed while running."""

    exit_code = 1


class UsageError(AfError):
    """The call was wrong."""

    exit_code = 2


class NotFoundError(AfError):
    """No such session, definition, turn, project or host."""

    exit_code = 3


class SetupError(AfError):
    """The environment is unusable: tmux, the config, the data folder or a host."""

    exit_code = 4


class UnreachableError(SetupError):
    """A host does not answer. Its sessions are stale, not failed."""


class TimedOutError(AfError):
    """The time allowed has passed."""

    exit_code = 5


def sole_error(error: BaseException) -> BaseException:
    """The first real error inside the groups that task groups wrap around it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
