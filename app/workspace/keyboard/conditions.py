"""When a key is available. The table of keys names these conditions, and each view supplies the facts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from agentfactory.core.input import answers
from agentfactory.core.model.errors import AfError
from agentfactory.core.model.session import Question, Session


class ViewState(NamedTuple):
    """The facts about a view that decide which of its keys are available."""

    selected: Session | None = None
    targets: Sequence[Session] = ()  # the marked sessions, or else the selected one
    anyone_waiting: bool = False
    has_history: bool = False  # of the selected session
    # The list and the grid
    in_grid: bool = False
    has_pages: bool = False
    # The inbox
    settled: bool = False  # no waiting item is under the cursor
    question: Question | None = None
    dismissable: bool = False
    # Text views
    searching: bool = False
    # The review
    has_files: bool = False
    has_comments: bool = False
    on_comment: bool = False
    # The picker
    on_definition: bool = False
    on_conversation: bool = False


Condition = Callable[[ViewState], bool]


class Requirement(NamedTuple):
    """A condition, and the reason that the user is given when it does not hold.

    In the reason, `{selected}` and `{targets}` name sessions, and `{key[ACTION]}` is that action's key.
    """

    holds: Condition
    reason: str


# The targets are the marked sessions, or else the selected one.
_A_SESSION = Requirement(lambda view: bool(view.targets), "No session is selected; {key[open]} opens one.")
ANY_TARGET = (_A_SESSION,)
LIVE_SELECTED = (
    _A_SESSION,
    Requirement(
        lambda view: bool(view.selected and view.selected.live),
        "{selected} has finished; {key[resume]} resumes it.",
    ),
)
LIVE_TARGET = (
    _A_SESSION,
    Requirement(
        lambda view: any(each.live for each in view.targets),
        "{targets} has finished; {key[resume]} resumes it.",
    ),
)
FINISHED_TARGET = (
    _A_SESSION,
    Requirement(
        lambda view: not all(each.live for each in view.targets),
        "{targets} is still running; {key[close]} closes it.",
    ),
)


def can_talk(view: ViewState) -> bool:
    return bool(view.selected and view.selected.live) and not view.settled


def can_show_detail(view: ViewState) -> bool:
    """In the inbox, `dismiss` has the same key, and takes it on an item that can be dismissed."""
    return bool(view.targets) and not view.settled and not view.dismissable


def has_options(view: ViewState) -> bool:
    return bool(view.question and view.question.options)


def can_approve(view: ViewState) -> bool:
    return bool(view.question and not view.question.partial and _accepts(view.question, "yes"))


def can_deny(view: ViewState) -> bool:
    return bool(view.question and _accepts(view.question, "no"))


def _accepts(question: Question, answer: str) -> bool:
    try:
        if question.options:
            answers.pick(question, answer)
    except AfError:
        return False
    return True
