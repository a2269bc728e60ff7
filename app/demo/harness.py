"""The stand-in's harness, exactly as it could be written in a config file."""

import os
import shlex
import sys
from typing import Any

NAME = "stand-in"
_PROGRAM = shlex.join([sys.executable, "-IS", os.path.join(os.path.dirname(__file__), "standin.py")])
_LAST_ENTRY = {"region": "above", "after": r"^(?=\S)", "certain": True}
_DIALOG = {"region": "dialog", "after": "^─{8,}$", "digits": True}
_FOOTER = r"enter to confirm.*\Z"

HARNESS: dict[str, Any] = {
    "command": _PROGRAM
    + " {{if .Resume}}--resume {{.Resume}}{{else}}--conversation {{.Conversation}}{{end}}",
    "quit_keys": ["/exit"],
    "interrupt_keys": ["Escape"],
    "clear_keys": ["C-u"],
    "delivery": {
        "echoes": True,
        "guard": "enter to confirm",
        "guard_lines": 1,
        "rewrite": [{"match": r"(?<!\S)[@$]\w+\Z", "to": r"\g<0> "}],
        "literal": [{"match": r"\A!", "to": " !"}, {"match": r"\A\s*(/?exit)\s*\Z", "to": r"\1."}],
    },
    "events": [
        {"event": "start", "means": "note", "conversation": "conversation"},
        {"event": "submit", "means": "submitted", "prompt": "prompt", "turn": "turn"},
        {"event": "stop", "means": "ended", "reply": "reply", "turn": "turn"},
        {"event": "error", "means": "error", "reply": "reply", "turn": "turn"},
    ],
    "away": {
        "composer": [["(─)+", "❯ \f", "(─)+"]],
        "signs": [
            {"match": "^hook:start ", "means": "ready"},
            {"match": "^hook:submit ", "means": "working"},
            {"match": "^hook:stop ", "means": "ended"},
            {"match": "^hook:error ", "means": "error"},
            {"source": "footer", "match": "Working…", "means": "working"},
        ],
    },
    "detect": {
        "rules": [
            {"name": "trust", "state": "trust", "match": ["trust this folder", _FOOTER], **_DIALOG},
            {"name": "permission", "state": "permission", "match": ["Run this command", _FOOTER], **_DIALOG},
            {"name": "question", "state": "question", "match": [_FOOTER], **_DIALOG},
            {"name": "working", "state": "working", "region": "below", "match": ["Working…"]},
            {"name": "interrupted", "state": "interrupted", "match": [r"\A■ Interrupted"], **_LAST_ENTRY},
            {"name": "limit", "state": "limit", "match": [r"\A✕ Usage limit"], **_LAST_ENTRY},
            {"name": "ready", "state": "ready", "region": "composer"},
        ],
        "composer": r"^─{8,}\n❯.*\n─{8,}$",
        "draft": {"region": "composer", "match": [r"^❯ +\S"]},
        "background": {"region": "below", "match": [r"\d+ shell"]},
    },
}
