"""What passes between a login and the person who wants it, and how long the login may take."""

import contextlib
import math
import re
import shutil
from collections import deque
from collections.abc import Callable, Iterator, Mapping

import anyio

from agentfactory.core.hosts.base import Requester
from agentfactory.core.hosts.ssh.child import Child
from agentfactory.core.hosts.ssh.errors import LinkError, RefusedError, SilenceError
from agentfactory.core.text.display import one_line
from agentfactory.core.text.output import last_output

TIME_TO_AUTHENTICATE = 30.0  # a proxy may be slow to start, and a key may want a touch
TIME_FOR_A_PERSON = 120.0  # to tap a phone, or to sign in with a browser
CHANGED_KEY = "REMOTE HOST IDENTIFICATION HAS CHANGED"
_TIME_TO_FAIL = 5.0  # an address that is printed this soon before the end is only part of an error message
_MOST_LINES = 200
# What an `ssh` says when more tries would only be more failed logins.
_REFUSAL = re.compile(r"Permission denied \(|Too many authentication failures|Host key verification failed")


class Memory:
    """What one attempt at a login leaves for the next."""

    def __init__(self) -> None:
        self.declined = False
        self.told: set[str] = set()  # by attempts that failed, which would print the same again and again
        self.passphrases: dict[str, str] = {}
        self.accepted: set[tuple[str, bytes]] = set()  # hosts' names and keys


def own_askpass(requester: Requester) -> str | None:
    """The user's program for questions, where ssh would use it. Someone to ask stands for a terminal."""
    environment = requester.environment
    need = environment.get("SSH_ASKPASS_REQUIRE", "").lower()
    has_display = environment.get("DISPLAY") or environment.get("WAYLAND_DISPLAY")
    if need == "force" or (has_display and need != "never" and (need == "prefer" or not requester.ask)):
        return shutil.which(environment.get("SSH_ASKPASS") or "ssh-askpass", path=environment.get("PATH", ""))
    return None


class Dialogue:
    """Lasts for one attempt."""

    def __init__(self, requester: Callable[[], Requester], memory: Memory) -> None:
        self.memory = memory
        self.environment: Mapping[str, str] = dict(requester().environment)
        self.askpass = own_askpass(requester())
        self.has_troubled = False  # a person has been asked, or sent to a browser or a phone
        self.unasked = ""  # what would have been asked for, had there been anyone to ask
        self.words: deque[str] = deque(maxlen=3)  # the last that a program of this machine printed
        self.has_stopped_ssh = False  # for want of an answer
        self.is_over = False
        self.before_asking: Callable[[], object] = lambda: None
        self._changed_key = False
        self._address_at = math.inf
        self._requester = requester
        self._told_before = frozenset(memory.told)
        self._lines = self._open_questions = 0
        self._until = -math.inf
        self._scope = anyio.CancelScope()

    @property
    def can_ask(self) -> bool:
        return bool(self.askpass or self._requester().ask) and not self.memory.declined

    @contextlib.contextmanager
    def timed(self, seconds: float) -> Iterator[None]:
        """The clock stops while a person is asked."""
        self._until = -math.inf
        with anyio.CancelScope() as self._scope:
            self.allow(seconds)
            yield
            return
        raise SilenceError

    def allow(self, seconds: float) -> None:
        self._until = max(self._until, anyio.current_time() + seconds)
        self._scope.deadline = math.inf if self._open_questions else self._until

    def await_person(self) -> None:
        self.has_troubled = True
        self.allow(TIME_FOR_A_PERSON)

    def tell(self, text: str) -> None:
        for line in last_output(text.encode(errors="replace"), _MOST_LINES).splitlines():
            if self.is_over:
                return
            if re.search(r"https?://", line):
                self._address_at = min(self._address_at, anyio.current_time())
                self.allow(TIME_FOR_A_PERSON)
            self._lines += 1
            if line not in self._told_before and self._lines <= _MOST_LINES:
                self.memory.told.add(line)
                self._requester().tell(line)

    def hear(self, printed: bytes) -> None:
        """A line from a proxy or from ssh."""
        if line := last_output(printed, 1):
            self.words.append(line)
            self.tell(line)
        # The ssh that reaches a gate takes no options from us, and its config may let a changed key pass.
        if CHANGED_KEY in line and not self.is_over:
            self._changed_key = True
            self._scope.cancel()

    async def ask(self, question: str, *, secret: bool, hint: str = "") -> str | None:
        """`hint` is ssh's SSH_ASKPASS_PROMPT."""
        if not self.can_ask:
            return None
        self.before_asking()
        self._open_questions += 1
        self.await_person()
        try:
            if self.askpass:
                answer = await self._run_askpass(self.askpass, question, hint)
            else:
                ask = self._requester().ask
                answer = await ask(one_line(question, 1000), secret) if ask else None
        finally:
            self._open_questions -= 1
            self.await_person()
        self.memory.declined = answer is None
        return answer

    def lacks_passphrase(self, path: str) -> None:
        self.unasked = f"the key {path} needs its passphrase; run ssh-add, or give it to af in a terminal"

    def lacks_person(self, who: str, what: str) -> None:
        self.unasked = self.unasked or f"{who} wants {what}; use af in a terminal, or set up a key"

    async def _run_askpass(self, program: str, question: str, hint: str) -> str | None:
        environment = {**self.environment, **({"SSH_ASKPASS_PROMPT": hint} if hint else {})}
        with contextlib.closing(await Child(self.hear).start([program, question], environment)) as child:
            failed = await child.finished()
        return None if failed else child.output.decode(errors="replace").partition("\n")[0].rstrip("\r")

    def explain(self, error: LinkError) -> LinkError:
        """The error with a proxy's last words, and as a refusal if a retry would trouble someone again."""
        if isinstance(error, RefusedError):
            return error
        said = one_line(" ".join(self.words).replace("; ", ", "), 400)
        if self._changed_key:
            return RefusedError("the key of a host on the way has changed; run ssh to see which")
        if self.unasked and (self.has_stopped_ssh or _REFUSAL.search(said)):
            return RefusedError(self.unasked)
        # A login that has shown an address, and then waited in vain, would open a browser at each try.
        has_waited = anyio.current_time() - self._address_at > _TIME_TO_FAIL
        if isinstance(error, SilenceError):
            if self.has_troubled or self._address_at < math.inf:
                return RefusedError(f"the login was not finished in time{said and f' ({said})'}; try again")
            return error
        cause = said or str(error)
        is_refusal = self.has_troubled or has_waited or _REFUSAL.search(cause)
        return RefusedError(cause) if is_refusal else LinkError(cause)
