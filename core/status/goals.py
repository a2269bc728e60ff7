"""Whether a session has reached a status that someone waits for."""

from collections.abc import Collection

from agentfactory.core.harness.schema import Harness
from agentfactory.core.status import may_type
from agentfactory.core.status.state import State, Verdict

_CLOSING_WORDS = 5.0  # seconds of output after `done` that do not take it back


class Goal:
    """One wait on one session, which began when the session was in the state `start`."""

    def __init__(
        self, wanted: Collection[str], start: State, harness: Harness, idle_threshold: float
    ) -> None:
        self._wanted = wanted
        self._earlier = list(start.outcomes.reached.values())
        self._harness = harness
        self._idle_threshold = idle_threshold

    def _has_work_coming(self, state: State, now: float) -> bool:
        """It is about to take a prompt, so its present rest does not count."""
        if state.input.is_being_taken(now, self._idle_threshold):
            return True
        held_up = may_type.obstacle(state, self._harness, "turn") in may_type.NEED_A_PERSON
        status = state.verdict.status
        busy_as_wanted = status in ("working", "starting") and status in self._wanted
        return bool(state.input.waiting_turns) and not held_up and not busy_as_wanted

    def reached(self, state: State, now: float) -> Verdict | None:
        """The present status if it is wanted, or else a wanted one that has passed since the last send."""
        if state.live and self._has_work_coming(state, now):
            return None
        past = state.outcomes.reached
        if state.verdict.status in self._wanted:
            signalled = (
                past.get("done") if "done" in self._wanted and state.verdict.status == "idle" else None
            )
            return signalled if signalled and signalled not in self._earlier else state.verdict
        for each in sorted(past.values(), key=lambda each: -each.at):
            only_closing_words = (
                each.status == "done"
                and not state.working
                and state.output.real_at - each.at < _CLOSING_WORDS
            )
            is_new = bool(state.input.sent_at) or each not in self._earlier
            if each.status in self._wanted and (is_new or only_closing_words):
                return each
        return None
