"""What new entries of the agent's conversation file do to a state. This changes the state that it is given.

The file trails the agent's other reports. So an entry moves a turn on only if it is newer than the phase.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from agentfactory.core.conversations.entries import Entry
from agentfactory.core.model.session import REPLY_PREVIEW
from agentfactory.core.status import phases
from agentfactory.core.status.events import Report
from agentfactory.core.status.state import State
from agentfactory.core.text.display import one_line

_SOURCE = "its conversation file"


def _prompt(state: State, entry: Entry, is_news: bool) -> None:
    activity, phase = state.activity, state.activity.phase
    is_next_in_queue = phase is not None and phase.means == "note"
    goes_unreported = not activity.has_reported or state.input.unanswered
    state.conversation.prompt_at = entry.at
    if state.conversation.lacks_prompt:
        return
    activity.prompt, activity.reply = one_line(entry.text) or activity.prompt, ""
    if is_news and (is_next_in_queue or (goes_unreported and not state.in_turn)):
        phases.apply_report(state, Report("submitted", _SOURCE), entry.at)
        activity.phase = activity.phase and replace(activity.phase, by_screen=True)


def apply_entries(state: State, entries: Iterable[Entry]) -> None:
    activity, file = state.activity, state.conversation
    for entry in entries:
        phase = activity.phase
        is_news = entry.at >= max(state.process.started_at, phase.at if phase else 0)
        activity.folder = entry.folder or activity.folder
        if entry.kind in ("reply", "tool") and file.lacks_prompt and entry.at >= file.expected_since:
            file.prompt_at = entry.at  # the prompt itself was too far back to be read
        if entry.kind == "prompt":
            _prompt(state, entry, is_news)
        elif entry.kind == "refused":
            if file.lacks_prompt and entry.at >= file.expected_since:
                file.prompt_at, file.refused, state.input.unanswered = entry.at, True, False
                phases.apply_report(state, Report("error", _SOURCE, reply=entry.text), entry.at)
        elif entry.kind != "tool" and not file.lacks_prompt:
            if entry.kind != "interrupted":
                activity.reply = entry.text[:REPLY_PREVIEW] or activity.reply
            if entry.kind != "reply" and is_news and phase and phase.in_turn:
                phases.apply_report(state, Report(entry.kind, _SOURCE), entry.at)
