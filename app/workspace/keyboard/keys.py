"""The table of keys, and when each is available. The views, their footers, the help and the manual use it."""

from typing import NamedTuple

from agentfactory.app.workspace.keyboard.conditions import (
    ANY_TARGET,
    FINISHED_TARGET,
    LIVE_SELECTED,
    LIVE_TARGET,
    Condition,
    Requirement,
    ViewState,
    can_approve,
    can_deny,
    can_show_detail,
    can_talk,
    has_options,
)


class Key(NamedTuple):
    action: str  # its name under `keys:` in the config
    keys: str
    help: str
    label: str = ""  # in the footer
    # While one of these is unmet, the key shows the reason and does nothing else.
    requires: tuple[Requirement, ...] = ()
    # While this is false, the key is left to the next action that has the same key.
    active_if: Condition = lambda view: True
    # A view's footer offers the actions in its `HINTS`, each while this holds or, by default, its requirements do.
    hint_if: Condition | None = None

    def unmet(self, view: ViewState) -> Requirement | None:
        return next((each for each in self.requires if not each.holds(view)), None)

    def is_hinted(self, view: ViewState) -> bool:
        return self.hint_if(view) if self.hint_if else not self.unmet(view)


class Scope(NamedTuple):
    title: str
    keys: tuple[Key, ...]


def _scope(title: str, *keys: Key) -> Scope:
    return Scope(title, keys)


MOVING = _scope(
    "Moving",
    Key("down", "j down", "down"),
    Key("up", "k up", "up"),
    Key("page_up", "pageup ctrl+u", "scroll back"),
    Key("page_down", "pagedown ctrl+d", "scroll forward"),
    Key("first", "home", "to the start"),
    Key("last", "end G", "to the end"),
)
SESSION = _scope(
    "The selected session",
    Key("type", "i", "type into its pane", "type", requires=LIVE_SELECTED, hint_if=can_talk),
    Key("attach", "a", "attach, with the whole terminal", "attach", requires=LIVE_SELECTED, hint_if=can_talk),
    Key("send", "s", "send a prompt to it, or to all marked", "send", requires=LIVE_TARGET),
    Key(
        "detail",
        "enter",
        "details, and why it has its status",
        "detail",
        requires=ANY_TARGET,
        hint_if=can_show_detail,
    ),
    Key(
        "history",
        "h",
        "its conversation",
        "history",
        requires=ANY_TARGET,
        hint_if=lambda view: view.has_history,
    ),
    Key("logs", "l", "its log", "logs", requires=ANY_TARGET),
    Key("diff", "D", "what it changed", "diff", requires=ANY_TARGET),
    Key("shell", "!", "a shell in its folder, on its host", "shell", requires=ANY_TARGET),
    Key("interrupt", "c", "interrupt it", requires=LIVE_TARGET),
    Key("rename", "e", "rename it", requires=ANY_TARGET),
    Key("fork", "F", "fork its conversation into a new session", requires=ANY_TARGET),
    Key("close", "x", "close it, or all marked", "close", requires=LIVE_TARGET),
    Key("kill", "X", "kill it, or all marked", requires=LIVE_TARGET),
    Key("resume", "r", "resume it, once it has finished", "resume", requires=FINISHED_TARGET),
    Key("remove", "d", "remove it, once it has finished", "remove", requires=FINISHED_TARGET),
)
FLEET = _scope(
    "The list and the grid",
    Key("open", "o", "open an agent", "open"),
    Key("grid", "g", "grid of panes, or back to the list", "grid"),
    Key("zoom", "z", "zoom in on the pane, or out", "zoom", requires=ANY_TARGET),
    Key("filter", "/", "filter by name, status, host, project or prompt", "filter"),
    Key("mark", "space m", "mark or unmark", requires=ANY_TARGET),
    Key(
        "pin",
        "p",
        "pin to every page of the grid",
        "pin",
        requires=ANY_TARGET,
        hint_if=lambda view: view.in_grid,
    ),
    Key("left", "left", "the tile to the left"),
    Key("right", "right", "the tile to the right"),
    Key("next_page", "]", "next page", "page", hint_if=lambda view: view.has_pages),
    Key("previous_page", "[", "previous page"),
    Key("finished", ".", "show or hide finished sessions"),
    Key("reconnect", "ctrl+r", "try the hosts that are stale now"),
    Key("restore", "R", "bring back what a reboot ended", "restore"),
)
ANYWHERE = _scope(
    "Anywhere",
    Key("inbox", "t", "the inbox of agents that need you", "inbox", hint_if=lambda view: view.anyone_waiting),
    Key("next", "n", "the next agent that needs you", "next", hint_if=lambda view: view.anyone_waiting),
    Key("catch_up", "w", "what happened since you left"),
    Key("search_all", "S", "search all conversations", "search"),
    Key("command", ":", "run an af command", "command"),
    Key("copy", "Y", "copy the text in view"),
    Key("theme", "T", "light or dark"),
    Key("suspend", "ctrl+z", "suspend to your shell"),
    Key("help", "?", "these keys", "help"),
    Key("back", "escape", "back, or clear the scroll, marks, filter or zoom", "back"),
    Key("quit", "q ctrl+c", "leave this view, or quit; agents go on running", "quit"),
)
TYPING = _scope("Typing in place", Key("stop_typing", "ctrl+]", "take the keyboard back", "stop typing"))
INBOX = _scope(
    "The inbox",
    Key("option", "1 2 3 4 5 6 7 8 9", "pick that option", "pick", hint_if=has_options),
    Key("approve", "y", "yes, for this once", "yes", hint_if=can_approve),
    Key("deny", "d", "no", "no", hint_if=can_deny),
    Key(
        "dismiss",
        "enter",
        "dismiss a reply, or a session that has ended",
        "dismiss",
        active_if=lambda view: view.dismissable,
    ),
    Key("reply", "r s", "reply in words", "reply", hint_if=can_talk),
    Key("skip", "space n", "skip", "skip", hint_if=lambda view: view.anyone_waiting),
    Key("snooze", "z", "snooze for ten minutes", "snooze", hint_if=lambda view: not view.settled),
)
READING = _scope(
    "Conversations, logs and results",
    Key("follow", "f", "follow it as it grows", "follow"),
    Key("search", "/", "search", "search"),
    Key("next_match", "n", "next match, while searching", "next", active_if=lambda view: view.searching),
    Key("previous_match", "N", "previous match", "previous", active_if=lambda view: view.searching),
)
CONVERSATION = _scope(
    "A conversation",
    Key("previous_turn", "[", "the prompt before", "earlier"),
    Key("next_turn", "]", "the next prompt", "later"),
    Key("fold", "o", "show tool calls in full, or fold them", "tools"),
)
REVIEW = _scope(
    "Reviewing a diff",
    Key(
        "comment",
        "c enter",
        "comment on the line, or edit its comment",
        "comment",
        hint_if=lambda view: view.has_files,
    ),
    Key("uncomment", "d", "delete the comment", "delete", hint_if=lambda view: view.on_comment),
    Key(
        "send_comments",
        "s",
        "send all comments as one prompt",
        "send",
        hint_if=lambda view: view.has_comments,
    ),
    Key("next_hunk", "n", "next hunk", "hunk", hint_if=lambda view: view.has_files),
    Key("previous_hunk", "p", "previous hunk"),
    Key("next_file", "]", "next file", "file", hint_if=lambda view: view.has_files),
    Key("previous_file", "[", "previous file"),
    Key("switch", "tab", "between the files and the diff", "files", hint_if=lambda view: view.has_files),
    Key("pan_left", "h left", "scroll left"),
    Key("pan_right", "l right", "scroll right"),
    Key("reload", "r", "read the diff again", "reload"),
)
PICKER = _scope(
    "Opening an agent",
    Key("choose", "enter", "open it here", "open"),
    Key(
        "customise",
        "tab e",
        "choose its model, folder and more first",
        "options",
        active_if=lambda view: not view.on_conversation,
    ),
    Key("forget", "d", "remove the definition", "remove", active_if=lambda view: view.on_definition),
)
EDITING = _scope(
    "Prompts, forms and the command bar",
    Key("accept", "enter", "send, run or open", "ok"),
    Key("newline", "shift+enter ctrl+j alt+enter", "a new line in a prompt", "new line"),
    Key("complete", "tab", "complete, or go to the next field", "complete"),
    Key("complete_back", "shift+tab", "the same, backwards"),
    Key("earlier", "up", "earlier in the history, or the field above", "history"),
    Key("later", "down", "later in the history, or the field below"),
    Key("cancel", "escape ctrl+c", "cancel", "cancel"),
)
CONFIRMING = _scope("Questions", Key("yes", "y", "yes", "yes"), Key("no", "n escape q ctrl+c", "no", "no"))
SCOPES = (
    MOVING,
    SESSION,
    FLEET,
    ANYWHERE,
    TYPING,
    INBOX,
    READING,
    CONVERSATION,
    REVIEW,
    PICKER,
    EDITING,
    CONFIRMING,
)
KEYS = {key.action: key for scope in SCOPES for key in scope.keys}
