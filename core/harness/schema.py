"""What a harness can say. Built-in harnesses and those in a user's config share this schema."""

import warnings
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct, field

# The config reader checks and converts values by these titles.
Duration = Annotated[float, Meta(title="duration")]
Regex = Annotated[str, Meta(title="regex")]
Template = Annotated[str, Meta(title="template")]
VariableName = Annotated[str, Meta(title="variable")]
FileName = Annotated[str, Meta(title="file name")]

# Python warns, at each use, of a `[` or `--` inside a set. In a user's regex they mean themselves, as in Go.
warnings.filterwarnings("ignore", "Possible (nested )?set", FutureWarning, module=r"agentfactory\.")

# Dialogs take keys, never text. A `prompt` is a line such as `(y/n)` that takes text.
Dialog = Literal["permission", "question", "trust", "login", "menu"]
# `blocked` is a dialog that is out of view, and `hidden` a view that tells nothing, such as a pager.
ScreenState = Literal[
    Dialog, "prompt", "limit", "error", "working", "ready", "ended", "interrupted", "blocked", "hidden"
]
DIALOGS = get_args(Dialog)
# How a dialog shows its options: `1. Yes`, one to a line with a cursor, side by side, or each with its letter.
Layout = Literal["numbered", "list", "buttons", "lettered"]

Meaning = Literal[
    "ready",
    "submitted",
    "working",
    "permission",
    "question",
    "unblocked",
    "ended",
    "interrupted",
    "error",
    "limit",
    "note",
]


class Pattern(Struct, kw_only=True):
    """Regexes on a region of the screen. `^` and `$` match at each line. Only `after` sees blank lines."""

    match: list[Regex] = []  # all must be found
    unless: list[Regex] = []  # none may be found
    # `above`, `composer` and `below` exist only while the composer shows, and `dialog` only while it does not.
    region: Literal["screen", "above", "composer", "below", "dialog"] = "screen"
    lines: int = 0  # only this many lines at the region's bottom,
    after: Regex = ""  # less everything up to the last match of this
    title: Regex = ""  # the pane's title must match as well


class Step(Struct, kw_only=True):
    """A way on from a question that none of its numbered options gives, as after ticking several."""

    label: str  # offered as one more option
    when: Regex
    key: str = ""  # by default, the group `key` of `when`
    again: bool = False  # the key only moves the cursor, so the steps are tried again


class Rule(Pattern, kw_only=True):
    name: str
    state: ScreenState
    quiet: bool = False  # counts only once output has paused
    certain: bool = False  # proves that a turn is over even though no event said so
    warm: bool = False  # proves that start-up is over, so there is no `warmup` to wait for
    layout: Layout = "numbered"
    digits: bool = False  # a digit picks an option at once; otherwise arrows and Enter do
    toggle: str = ""  # the key that ticks the option under the cursor, where Enter would move on
    steps: list[Step] = []  # the first whose `when` is found in the region counts
    escape: Regex = ""  # with `digits`, the label of an option that Escape picks instead
    refused: bool = False  # it shows that a hook has turned the prompt down
    whole: Regex = ""  # proves that the region has all of the request; by default, finding `after` does
    request: Regex = ""  # its group is the request itself, where a one-line summary starts
    once: Regex = ""  # the agent's own labels for approving just this request, besides the usual ones
    secret: Regex = r"(?i)\bpass(word|phrase|code)\b|\bPIN\b"  # a `prompt` that hides what is typed


class Mode(Pattern, kw_only=True):
    """A state of the agent's view or editor in which af's keys would miss, and the keys that lead out of it."""

    before_typing: list[str] = []  # also before an answer to a dialog
    before_interrupt: list[str] = []


class Detect(Struct, kw_only=True):
    composer: Regex = ""  # the box that takes prompts
    composer_style: Regex = ""  # must be found in its rows too, with their colour codes
    warmup: Duration = 0  # how long a new agent may look ready and not be, unless it reports that it is
    sidebar: Regex = ""  # the column where this matches, and all to its right, is left out
    ignore: list[Regex] = []  # erased from the capture, colour codes and all, before any rule is tried
    rules: list[Rule] = []  # the first that matches wins
    modes: list[Mode] = []
    awaiting_input: list[Regex] = []
    working: list[Regex] = []  # vetoes `awaiting_input` and every `quiet` rule
    draft: Pattern | None = None  # unsent text in the composer; dim text is a placeholder and never counts
    background: Pattern | None = None  # the first `match` describes work that outlives the turn
    # How an agent says that a dialog leaves part of its request out.
    cut: Regex = (
        r"(?i)(?:…|\.\.\.|⋮).{0,12}\d+ lines|\d+ (?:more lines?|(?:lines? )?hidden)|to expand|cannot be shown"
        r"|\S {2,}[↑↓]$"
    )
    resume_hint: Regex = ""  # its group is the conversation's id, on the screen that the agent leaves behind
    # While this shows, the keys that clear the composer would end the agent.
    quit_warning: Regex = r"(?i)again to (exit|quit)"
    # Its group is when a usage limit ends.
    resets: Regex = (
        r"(?i)\b(?:resets?|try again)(?: at| on)? ((?:in )?[^·∙│]*?\d[^·∙│]*?)(?:\.(?: |$)| [·∙/]|$)"
    )


class RequestFields(Struct, kw_only=True):
    """Where an event has the request that its dialog is about. Each value is a dotted path."""

    command: str = ""
    text: list[str] = []  # shown as they are, such as a plan or a ready-made diff
    file: str = ""  # with `old` and `new`, shown as a diff
    old: str = ""
    new: str = ""
    details: str = ""  # an object whose other fields are shown too, so that none goes unseen


class EventRule(Struct, kw_only=True):
    """What a hook, or a change of `title`, means. Fields of its JSON are named by dotted paths."""

    event: str
    means: Meaning
    when: dict[str, Regex] = {}
    unless: dict[str, Regex] = {}
    prompt: str = ""
    reply: str = ""
    turn: str = ""  # a field that is the same in all events of one turn
    conversation: str = ""
    folder: str = ""  # where the agent is working
    file: str = ""  # the conversation's file
    request: RequestFields | None = None
    tool: str = ""  # with `input`, a call for the session's history, where there is no conversation file
    input: str = ""
    # Another hook may overrule this ending, so it waits for the conversation's file or the screen to agree.
    provisional: bool = False
    at_start: bool = False  # it comes at every start, before the agent is ready
    # A late event repeats what another has already reported. Its fields count, but it changes no status.
    late: bool = False


# What a line of an agent's own conversation file can be. `refused` is a prompt that a hook turned down.
EntryKind = Literal["prompt", "reply", "tool", "ended", "interrupted", "error", "limit", "refused"]


class LineRule(Struct, kw_only=True):
    """One kind of line in a conversation file. Fields are named by dotted paths, where `*` is each item."""

    kind: EntryKind
    when: dict[str, Regex] = {}
    unless: dict[str, Regex] = {}
    text: list[str] = []  # the first of these that has any text


class ToolCalls(Struct, kw_only=True):
    """Where a line of the kind `tool` has its calls. The other two paths start from a call."""

    each: str  # a list of calls, in which items with no name are passed over, or a single one
    name: str = "name"
    input: str = "input"  # its arguments; empty if they are the call's own fields


class ConversationFile(Struct, kw_only=True):
    """The file in which the agent itself keeps a conversation, as one JSON object to a line."""

    # A script that prints the file's path, or an empty line. Further lines are files that the agent may have
    # moved on to. It has the variables in `account`, with `$conversation` (its id, if known), `$work_dir`,
    # `$pids` (the agent's processes) and `$id` (the session's).
    find: str
    at: str = "timestamp"  # the path of a line's time: ISO 8601, or seconds or milliseconds since the epoch
    id: Regex = r"([^/]+)\.jsonl$"  # its group is the conversation's id, in the file's path or its first line
    folder: str = ""  # the path of the folder that the agent was working in
    lines: list[LineRule] = []  # the first that fits a line counts
    calls: ToolCalls | None = None
    key: str = ""  # the path of a line's id, if a line can be written again; the last one then counts
    forks_copy: bool = True  # a fork's file begins with all that the first one had


class FigureRule(Struct, kw_only=True):
    """A line of the conversation file, or an event, that has figures.

    A list of paths is their sum, in which a path that begins with `-` is subtracted.
    """

    event: str = ""  # a hook's name, in place of a line
    has: str = ""  # text that such a line is sure to have, so that others are neither fetched nor decoded
    when: dict[str, Regex] = {}
    unless: dict[str, Regex] = {}
    model: str = ""  # a name, or an object whose first key is one


class LimitFields(Struct, kw_only=True):
    """Where one of a plan's limits is."""

    percent: str
    minutes: str  # the length of its period
    resets: str = ""


class MeterRule(FigureRule, kw_only=True):
    context: list[str] = []  # the tokens that are in the context now
    clears: bool = False  # the context has been emptied or compacted
    window: str = ""
    window_size: int = 0  # in place of `window`, where the agent has a fixed one
    limits: list[LimitFields] = []


class RequestRule(FigureRule, kw_only=True):
    """The tokens of one request to a model. No token is in two of the four kinds."""

    id: list[
        str
    ] = []  # together unique, and the same in a fork's copy; of lines with one id, the last counts
    input: list[str] = []
    output: list[str] = []
    cache_read: list[str] = []
    cache_write: list[str] = []
    cache_write_1h: list[str] = []  # the part of `cache_write` that is kept for an hour, which costs more
    count: str = ""  # how many requests the line sums up, if several
    cost: str = ""
    per_dollar: int = 1  # units of `cost`
    total_cost: str = ""  # in place of all that: the dollars of the whole conversation so far


class UsageRules(Struct, kw_only=True):
    requests: list[RequestRule] = []  # the first that fits counts
    subagents: str = ""  # a script that prints the files of the subagents of the conversation in `$file`


class Keymap(Struct, kw_only=True):
    """Where users rebind the keys that af presses. Each regex's group is a key's name, such as `ctrl+j`."""

    find: str  # a script, as for a conversation file, that prints the paths of the files, strongest first
    submit: list[Regex] = []
    queue: list[Regex] = []  # in place of `busy_key`
    interrupt: list[Regex] = []
    commands_take_enter: bool = False  # a lone /command opens a popup, whose Enter cannot be rebound


class Rewrite(Struct, kw_only=True):
    match: Regex
    to: str  # `\g<0>` is what matched


class Delivery(Struct, kw_only=True):
    gap: Duration = 0  # the least time from paste to Enter, where `send_delay` is too short
    chunk: int = 0  # paste line by line, at most this many characters at once
    busy_key: str = "Enter"  # queues a prompt during a turn without cutting it off; empty if no key is safe
    merges: bool = False  # a queued prompt joins the running turn, and has no end of its own
    settle: Duration = 0  # how long a new dialog ignores keys
    echoes: bool = False  # the composer shows pasted text, or a note in [brackets], and Enter waits for that
    attaches: Regex = ""  # a path that it takes out of the text and attaches, which takes it a while
    guard: str = ""  # an extended regex for a dialog's footer, tried on the host just before each key
    guard_lines: int = 2
    rewrite: list[Rewrite] = []  # keeps Enter from doing something other than submit
    literal: list[Rewrite] = []  # keeps a delegated prompt from being a command to the agent itself


class Sign(Struct, kw_only=True):
    """A line by which a host can tell for itself what the agent is doing."""

    # `output` is cut into lines at each escape character, and `footer` is the rows below an empty composer.
    source: Literal["events", "output", "conversation", "footer", "screen"] = "events"
    match: str  # an extended regex, for any awk
    means: Literal[
        "ready", "working", "permission", "question", "ended", "interrupted", "error", "limit", "note"
    ]


class Away(Struct, kw_only=True):
    """What a host goes by while no af is running. Without a `composer`, it delivers no turns."""

    # Each way that the empty composer can look, as an extended regex for each whole row. Dim words, such as
    # a placeholder, are one form feed.
    composer: list[list[str]] = []
    placeholder: str = (
        ""  # for one that is not dim: a row that matches, colour codes and all, is one form feed
    )
    signs: list[Sign] = []  # the first that fits a line counts


class FirstStart(Struct, kw_only=True):
    """The arguments that a resume leaves out. The defaults are what most agents call them."""

    prompt_flags: list[str] = field(default_factory=lambda: ["--prompt", "--prompt-interactive", "-i"])
    # Both lists choose a conversation. A flag may be followed by a value, and a switch never is.
    flags: list[str] = field(
        default_factory=lambda: ["--resume", "-r", "--session", "--session-id", "resume"]
    )
    switches: list[str] = field(default_factory=lambda: ["--continue", "-c", "--last", "--fork-session"])


class Harness(Struct, kw_only=True):
    command: Template = ""
    binary: str = ""  # what must be on PATH, and the word for `af AGENT`
    tested: str = ""  # the version that its rules were last tested with
    always_autonomous: bool = False  # it never asks permission, so --autonomous needs no flag
    # The variables that say where it keeps its login, settings and conversations. A resume gets the same.
    account: list[VariableName] = []
    env: dict[VariableName, str] = {}
    files: dict[FileName, str] = {}
    markers: list[VariableName] = []  # what this agent sets for its children; no session inherits them
    quit_keys: list[str] = []
    interrupt_keys: list[str] = field(default_factory=lambda: ["C-c"])
    clear_keys: list[str] = []  # empty the composer, when an interrupt has put the prompt back there
    detect: Detect = field(default_factory=Detect)
    events: list[EventRule] = []
    conversation: ConversationFile | None = None
    # A script that lists the conversations which the agent has stored. core/sessions/stored.sh has its tools.
    stored: str = ""
    forks_elsewhere: bool = True  # a fork can be started in another folder, such as a worktree
    meters: list[MeterRule] = []  # every one that fits counts
    usage: UsageRules = field(default_factory=UsageRules)
    keymap: Keymap | None = None
    delivery: Delivery = field(default_factory=Delivery)
    away: Away = field(default_factory=Away)
    first_start: FirstStart = field(default_factory=FirstStart)

    @property
    def reports_turns(self) -> bool:
        return bool(self.events or self.conversation)

    @property
    def is_known(self) -> bool:
        """Its rules describe it both at rest and at work, so a screen that fits none of them is a fault."""
        states = {rule.state for rule in self.detect.rules}
        return bool(self.detect.composer) and states >= {"ready", "working"}

    @property
    def hooks_give_replies(self) -> bool:
        return any(rule.reply for rule in self.events)

    @property
    def has_history(self) -> bool:
        """af can tell what was said, from its conversation file or else from its hooks."""
        return bool(self.conversation) or self.hooks_give_replies

    @property
    def uses_result_files(self) -> bool:
        return not self.has_history

    @property
    def reports_start(self) -> bool:
        """A hook fires as it starts, so silence from then on means that its hooks are switched off."""
        return any(rule.at_start for rule in self.events)

    @property
    def tells_refusals(self) -> bool:
        """It shows when a hook refuses a prompt, and its conversation file shows when none did."""
        return self.records("refused") or (
            self.records("prompt") and any(rule.refused for rule in self.detect.rules)
        )

    def records(self, kind: EntryKind) -> bool:
        """Its conversation file has lines of this kind."""
        return self.conversation is not None and any(rule.kind == kind for rule in self.conversation.lines)

    @property
    def has_conversations(self) -> bool:
        """A resume goes back to where it was. Otherwise the command runs again from its start."""
        return ".Resume" in self.command

    @property
    def can_fork(self) -> bool:
        return ".Fork" in self.command

    @property
    def has_ready_rule(self) -> bool:
        return any(rule.state == "ready" for rule in self.detect.rules)
