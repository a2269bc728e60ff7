"""The one table of keys. It feeds the views, their footers, the help and the manual."""

from typing import NamedTuple


class Key(NamedTuple):
    action: str  # its name under `keys:` in the config
    keys: str
    help: str
    label: str = ""  # in the footer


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
    Key("type", "i", "type into its pane", "type"),
    Key("attach", "a", "attach, with the whole terminal", "attach"),
    Key("send", "s", "send a prompt to it, or to all marked", "send"),
    Key("detail", "enter", "details, and why it has its status", "detail"),
    Key("logs", "l", "its log", "logs"),
    Key("diff", "D", "what it changed", "diff"),
    Key("shell", "!", "a shell in its folder, on its host"),
    Key("interrupt", "c", "interrupt it"),
    Key("rename", "e", "rename it"),
    Key("close", "x", "close it, or all marked", "close"),
    Key("kill", "X", "kill it, or all marked"),
    Key("resume", "r", "resume it, once it has finished", "resume"),
    Key("remove", "d", "remove it, once it has finished", "remove"),
)
FLEET = _scope(
    "The list and the grid",
    Key("open", "o", "open an agent", "open"),
    Key("grid", "g", "grid of panes, or back to the list", "grid"),
    Key("zoom", "z", "zoom in on the pane, or out", "zoom"),
    Key("filter", "/", "filter by name, status, host, project or prompt", "filter"),
    Key("mark", "space m", "mark or unmark"),
    Key("pin", "p", "pin to every page of the grid", "pin"),
    Key("left", "left", "the tile to the left"),
    Key("right", "right", "the tile to the right"),
    Key("next_page", "]", "next page", "page"),
    Key("previous_page", "[", "previous page"),
    Key("finished", ".", "show or hide finished sessions"),
    Key("reconnect", "ctrl+r", "try the hosts that are stale now"),
    Key("restore", "R", "bring back what a reboot ended", "restore"),
)
ANYWHERE = _scope(
    "Anywhere",
    Key("inbox", "t", "the inbox of agents that need you", "inbox"),
    Key("next", "n", "the next agent that needs you", "next"),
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
    Key("option", "1 2 3 4 5 6 7 8 9", "pick that option", "pick"),
    Key("approve", "y", "yes, for this once", "yes"),
    Key("deny", "d", "no", "no"),
    Key("dismiss", "enter", "mark a reply as read", "read"),
    Key("reply", "r s", "reply in words", "reply"),
    Key("skip", "space n", "skip", "skip"),
    Key("snooze", "z", "snooze for ten minutes", "snooze"),
)
READING = _scope(
    "Logs and results",
    Key("follow", "f", "follow the log", "follow"),
    Key("search", "/", "search", "search"),
    Key("next_match", "n", "next match, while searching", "next"),
    Key("previous_match", "N", "previous match", "previous"),
)
REVIEW = _scope(
    "Reviewing a diff",
    Key("comment", "c enter", "comment on the line, or edit its comment", "comment"),
    Key("uncomment", "d", "delete the comment", "delete"),
    Key("send_comments", "s", "send all comments as one prompt", "send"),
    Key("next_hunk", "n", "next hunk", "hunk"),
    Key("previous_hunk", "p", "previous hunk"),
    Key("next_file", "]", "next file", "file"),
    Key("previous_file", "[", "previous file"),
    Key("switch", "tab", "between the files and the diff", "files"),
    Key("pan_left", "h left", "scroll left"),
    Key("pan_right", "l right", "scroll right"),
    Key("reload", "r", "read the diff again", "reload"),
)
PICKER = _scope(
    "Opening an agent",
    Key("choose", "enter", "open it here", "open"),
    Key("customise", "tab e", "choose its model, folder and more first", "options"),
    Key("forget", "d", "remove the definition", "remove"),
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
SCOPES = (MOVING, SESSION, FLEET, ANYWHERE, TYPING, INBOX, READING, REVIEW, PICKER, EDITING, CONFIRMING)
