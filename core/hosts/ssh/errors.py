"""How a link fails. `SshHost` turns these into errors that name the host."""


class LinkError(Exception):
    """The text is the cause, in words that can follow "cannot reach HOST: ", and any advice after a "; "."""


class BrokenLinkError(LinkError):
    def __str__(self) -> str:
        return super().__str__() or "the connection was lost"


class SilenceError(LinkError):
    def __str__(self) -> str:
        return "it does not answer"


class RefusedError(LinkError):
    """Trying again will not help until a person has done something."""


class NotSentError(LinkError):
    """A change failed before any of it had left this machine."""


class NoPortError(LinkError):
    """The link works, but the host has refused a connection to one of its ports."""


class NoChannelError(LinkError):
    """The link works, but the host allows no more channels on it."""

    def __str__(self) -> str:
        return super().__str__() or (
            "it allows no more channels on this login; detach from a session, or raise MaxSessions in its sshd_config"
        )
