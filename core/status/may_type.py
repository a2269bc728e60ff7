"""The one decision on whether af may type into a session.

`obstacle` decides from the last refresh. The screen can change after that, so `text_checks` and `screen_checks`
say what the script that types must see for itself, just before the paste and just before Enter.
"""

import re
from typing import Literal

from agentfactory.core.harness.schema import Harness
from agentfactory.core.status.events import HOOK
from agentfactory.core.status.screen import SIMPLE_RULE, frame_on
from agentfactory.core.status.state import State
from agentfactory.core.text.display import one_line

# `text` is a send, `turn` is an ask, and `quit` is a harness's quit keys.
Purpose = Literal["text", "turn", "quit"]
Obstacle = Literal[
    "dialog",  # it takes keys, and Enter would approve
    "line-prompt",  # a line such as `(y/n)`
    "resting-prompt",  # a line that the harness's `awaiting_input` matches
    "starting",
    "unknown-screen",  # the composer is not showing, or no rule knows what is
    "draft",  # a person's unsent text
    "own-draft",  # text that `send --no-enter` left, and that nobody can have touched
]
_HARMLESS: dict[Purpose, set[Obstacle]] = {
    "text": {"line-prompt", "resting-prompt", "own-draft"},
    "turn": set(),
    "quit": {"resting-prompt"},
}
NEED_A_PERSON: set[Obstacle] = {"dialog", "line-prompt", "resting-prompt", "draft", "own-draft"}

_REACTION = 2.0  # how long an agent may take to begin the turn of the last send
REDRAW = 4.0  # how long its screen may be out of date, or between two views
_HEAD, _TAIL = 2000, 20_000  # of a long text, a composer shows at most this much of the start and of the end
_ENDING = 100  # characters at the end of a text; once they show, the whole paste has arrived


def _obstacles(state: State, harness: Harness) -> list[Obstacle]:
    """All that are present, the gravest first."""
    matched, has_composer = state.screen.match, bool(harness.detect.composer)
    # A hook can announce a dialog before it is drawn.
    announced = (
        bool(state.activity.phase and state.activity.phase.blocked)
        and matched.state != "working"
        and not matched.question
    )
    is_own = state.input.own_draft and matched.draft == state.input.own_text
    present: dict[Obstacle, object] = {
        "dialog": matched.dialog or matched.state == "blocked",
        "starting": harness.has_ready_rule and state.verdict.status == "starting",
        "unknown-screen": matched.composer_hidden
        or announced
        or (has_composer and harness.has_ready_rule and not matched.state),
        "draft": matched.draft and not is_own,
        "resting-prompt": matched.question and matched.rule == SIMPLE_RULE,
        "line-prompt": matched.question and matched.rule != SIMPLE_RULE,
        # Without a composer to look at, it is there until something is submitted.
        "own-draft": state.input.own_draft and (matched.draft or not has_composer),
    }
    return [name for name, holds in present.items() if holds]


def obstacle(state: State, harness: Harness, purpose: Purpose) -> Obstacle | None:
    """What stands in the way of typing for this purpose."""
    return next((each for each in _obstacles(state, harness) if each not in _HARMLESS[purpose]), None)


def is_unsettled(state: State, harness: Harness, now: float, waited: float) -> bool:
    """Whether the answer for a send is about to change. The caller has `waited` that many seconds."""
    found, is_known_agent = obstacle(state, harness, "text"), harness.has_ready_rule
    # Another send is typing. What shows now may be its text, and a known agent is about to start its turn.
    if state.input.sending:
        return is_known_agent or bool(found)
    if found in ("dialog", "starting"):
        return found == "starting"
    since_send = now - state.input.sent_at
    # The last send's turn is about to begin, and text for a busy agent needs another key.
    is_about_to_work = state.input.unanswered and state.verdict.status != "working" and since_send < _REACTION
    if is_known_agent and is_about_to_work:
        return True
    # The draft may be the last send's text, not yet cleared from the screen.
    if found == "draft" and since_send < REDRAW:
        return True
    # An unknown screen may be half drawn, and the screen may show an interrupt before the status does.
    return (found == "unknown-screen" or (state.in_turn and state.screen.match.certain)) and waited < REDRAW


def may_interrupt(state: State, harness: Harness) -> bool:
    """Whether there is something to stop. At rest or in a start-up dialog, the same keys open a menu or quit."""
    if not harness.detect.composer or state.working or state.input.unanswered or state.in_turn:
        return True
    matched = state.screen.match
    return state.activity.was_ready and bool(
        matched.composer_hidden or matched.background or matched.state == "working"
    )


def refusal(words: str) -> str:
    """What to say of a prompt that the agent's hook turned down with these words."""
    return f"a hook refused the prompt: {one_line(words, 200)}" if words else "a hook refused the prompt"


def _letters(text: str) -> str:
    """Agents wrap, trim and frame a text, and terminals differ on the rest of Unicode. These survive."""
    return re.sub(r"[^A-Za-z0-9]+", "", text)


def _last_sign(text: str) -> str:
    """A character to search the composer for when a text's end has no ASCII letter or digit, as in Chinese."""
    signs = re.findall(r"\w", text) or re.findall(r"[!-~]", text) or re.findall(r"\S", text)[:1]
    return signs[-1] if signs else " "


def is_lone_command(text: str) -> bool:
    return bool(re.fullmatch(r"/[\w:.-]{0,40} ?", text))


def text_checks(harness: Harness, text: str, *, force: bool = False) -> dict[str, str | int]:
    """The inputs of the script `input/composer` that hold whenever `text` is typed."""
    delivery = harness.delivery
    dialog_hooks = {rule.event for rule in harness.events if rule.means in ("permission", "question")}
    letters = _letters(text)
    return {
        "guard": "" if force else delivery.guard,
        "guard_lines": delivery.guard_lines,
        "dialog_hooks": "" if force else "\n".join(f" {HOOK}{name} " for name in sorted(dialog_hooks)),
        "echoes": delivery.echoes,
        "letters": letters if len(letters) <= _HEAD + _TAIL else f"{letters[:_HEAD]} {letters[-_TAIL:]}",
        "ending": _letters(text[-_ENDING:]),
        "last_sign": _last_sign(text[-_ENDING:]),
        # A lone /command opens a popup, whose rows can be anywhere.
        "command": text.strip() if is_lone_command(text) else "",
    }


def screen_checks(state: State, harness: Harness, screen: str, *, force: bool) -> dict[str, str | int]:
    """Its other inputs, for typing after a refresh that saw `screen`."""
    frame = frame_on(harness.detect, "" if force else screen)
    return {
        "events_offset": state.events.offset,
        "top": frame.top,
        "bottom": frame.bottom,
        "rows_below": frame.rows_below,
        "known": " ".join(filter(None, map(_letters, frame.text.split()))),
    }
