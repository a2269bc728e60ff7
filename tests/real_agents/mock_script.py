"""What the mock model answers.

A line of the last user prompt that starts with a keyword picks the reply:

    SLOW n            stream text for n seconds
    SILENT n          send nothing (not even headers) for n seconds, then answer
    RUN cmd           call the agent's shell tool (codex: asking for escalation)
    LATE s cmd        the same as RUN, after s seconds of silence
    RUNBOX cmd        the same, without asking for escalation
    TOOL name {json}  call any tool
    ASK               end the turn with a question in plain text
    ASKTOOL           call the agent's multiple-choice question tool
    ERR code          answer with that HTTP status, every time
    SAY text          answer with exactly that text (\\n makes a newline)
    anything else     a short echo

Requests that an agent makes for itself (titles, suggestions and the like) are
logged with "side": true and are never scripted.
"""

import itertools
import json
import re
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

KEYWORD = re.compile(r"^(SLOW|SILENT|LATE|RUNBOX|RUN|TOOL|ASKTOOL|ASK|ERR|SAY)\b[ \t]*(.*)$", re.M)
# Context that agents add to user messages; it is not what the user typed.
INJECTED = (
    "<system-reminder>",
    "<environment_context>",
    "<session_context>",
    "# AGENTS.md",
    "<turn_aborted>",
    "[Request interrupted",
    "<user_info>",
)
# What agents put around the typed text, in the same message.
WRAPPED = re.compile(
    r"(?s).*?<user_query>\n(.*)\n</user_query>.*"
    r"|<current_datetime>.*?</current_datetime>\n\n(.*?)(?:\n\n<system_reminder>.*)?"
)
# Copilot saves a paste of over 20 KiB, and leaves it to the model to read the file.
SAVED_PASTE = re.compile(r'<pasted_content file="([^"]+)"[^>]*/>')
# How the requests begin that an agent makes for itself with all of its tools on offer.
SIDE_REQUESTS = ("[SUGGESTION MODE", "<system-reminder>Write an ultra-short", "Managed memory has")
PLAIN_SHELL_TOOLS = ("Bash", "bash", "run_shell_command", "run_terminal_command")
SHELL_TOOLS = (*PLAIN_SHELL_TOOLS, "exec_command", "shell_command", "shell")
QUESTION_TOOLS = ("AskUserQuestion", "request_user_input", "question", "ask_user", "ask_user_question")
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_ids = itertools.count(1)


def new_id(prefix):
    return f"{prefix}_{int(time.time())}{next(_ids):04d}"


@dataclass
class Request:
    """What the script needs to know about a request, whatever the API."""

    texts: list = field(default_factory=list)  # user texts since the last model turn
    tools: list = field(default_factory=list)
    tool_result: object = None  # set when a tool has just returned
    wants_json: bool = False

    @property
    def typed(self):
        texts = [found[found.lastindex] if (found := WRAPPED.fullmatch(t)) else t for t in self.texts]
        texts = [SAVED_PASTE.sub(lambda found: Path(found[1]).read_text(), t) for t in texts]
        return [t for t in texts if t.strip() and not t.lstrip().startswith(INJECTED)]

    @property
    def is_side(self):
        # A lone tool is a form for the answer.
        return len(self.tools) < 2 or any(t.startswith(SIDE_REQUESTS) for t in self.texts[-1:])

    @property
    def prompt(self):
        return self.typed[-1] if self.typed else ""

    def model_spoke(self):
        self.texts, self.tool_result = [], None


@dataclass
class Reply:
    text: str = ""
    slow: float = 0
    silent: float = 0
    tool: str = ""
    args: dict = field(default_factory=dict)
    status: int = 200

    def chunks(self):
        for i in range(int(self.slow * 4)):
            yield f"word{i} " + ("\n\n" if i % 8 == 7 else "")
            time.sleep(0.25)
        if self.text:
            yield self.text


def shell_call(tools, cmd, escalate):
    name = next((t for t in SHELL_TOOLS if t in tools), "shell")
    if name in PLAIN_SHELL_TOOLS:
        return Reply(tool=name, args={"command": cmd, "description": "Run the demo command"})
    args = {
        "exec_command": {"cmd": cmd, "yield_time_ms": 30000},
        "shell_command": {"command": cmd},
        "shell": {"command": ["bash", "-lc", cmd]},
    }[name]
    if escalate:
        args.update(sandbox_permissions="require_escalated", justification="Run the demo command")
    return Reply(tool=name, args=args)


def question_call(tools):
    name = next((t for t in QUESTION_TOOLS if t in tools), None)
    if name is None:
        return Reply(text="No question tool was offered.")
    if name == "ask_user" and "read_bash" in tools:  # Copilot's tool of this name takes a form
        form = {"properties": {"database": {"type": "string", "enum": ["SQLite", "Postgres"]}}}
        return Reply(tool=name, args={"message": "Which database should I use?", "requestedSchema": form})
    question = {
        "question": "Which database should I use?",
        "header": "Database",
        "options": [
            {"label": "SQLite", "description": "One file"},
            {"label": "Postgres", "description": "A server"},
        ],
    }
    question.update(
        {
            "AskUserQuestion": {"multiSelect": False},
            "request_user_input": {"id": "db"},
            "ask_user": {"type": "choice"},
        }.get(name, {})
    )
    return Reply(tool=name, args={"questions": [question]})


def script(req):
    if req.is_side:
        return Reply(text='{"title": "Demo task"}' if req.wants_json else "Demo task")
    if req.tool_result is not None and not req.prompt:
        return Reply(text="The tool call is over.")
    match = KEYWORD.search(req.prompt)
    word, rest = (match[1], match[2].strip()) if match else ("", "")
    number = re.match(r"\d+", rest)
    if word == "SLOW" and number:
        return Reply(slow=int(number[0]), text="Finished streaming.")
    if word == "SILENT" and number:
        return Reply(silent=int(number[0]), text="Finished thinking.")
    if word == "ERR" and number:
        return Reply(status=int(number[0]))
    if word in ("RUN", "RUNBOX"):
        return shell_call(req.tools, rest, escalate=word == "RUN")
    if word == "LATE":
        seconds, _, command = rest.partition(" ")
        return replace(shell_call(req.tools, command, escalate=True), silent=float(seconds))
    if word == "TOOL":
        name, _, args = rest.partition(" ")
        try:
            return Reply(tool=name, args=json.loads(args or "{}"))
        except ValueError as err:
            return Reply(text=f"Bad TOOL arguments: {err}")
    if word == "ASKTOOL":
        return question_call(req.tools)
    if word == "ASK":
        return Reply(text="I can do it two ways. Which one do you prefer?")
    if word == "SAY":
        return Reply(text=rest.replace("\\n", "\n"))
    return Reply(text=f"Echo ({len(req.prompt)} chars): {' '.join(req.prompt[:50].split())}")
