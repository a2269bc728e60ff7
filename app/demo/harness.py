"""The stand-in's harness, exactly as it could be written in a config file."""

import os
import shlex
import sys
from typing import Any

NAME = "stand-in"
_PROGRAM = shlex.join([sys.executable, "-IS", os.path.join(os.path.dirname(__file__), "standin.py")])
_DIALOG = {"after": "^─{8,}$", "lines": 20, "digits": True}
_FOOTER = r"enter to confirm.*\Z"

HARNESS: dict[str, Any] = {
    "command": _PROGRAM
    + " {{if .Resume}}--resume {{.Resume}}{{else}}--conversation {{.Conversation}}{{end}}",
    "quit_keys": ["/exit"],
    "interrupt_keys": ["Escape"],
    "delivery": {"guard": "enter to confirm", "guard_lines": 1},
    "events": [
        {"event": "start", "means": "note", "conversation": "conversation"},
        {"event": "submit", "means": "submitted", "prompt": "prompt", "turn": "turn"},
        {"event": "stop", "means": "ended", "reply": "reply", "turn": "turn"},
        {"event": "error", "means": "error", "reply": "reply", "turn": "turn"},
    ],
    "detect": {
        "rules": [
            {"name": "trust", "state": "trust", "match": ["trust this folder", _FOOTER], **_DIALOG},
            {"name": "permission", "state": "permission", "match": ["Run this command", _FOOTER], **_DIALOG},
            {"name": "question", "state": "question", "match": [_FOOTER], **_DIALOG},
            {"name": "working", "state": "working", "match": ["Working…"], "lines": 1},
            {
                "name": "interrupted",
                "state": "interrupted",
                "match": [r"\A■ Interrupted"],
                "lines": 5,
                "certain": True,
            },
            {"name": "ready", "state": "ready", "match": ["^  ready$"], "lines": 1},
        ],
        "draft": {"match": [r"^❯ +\S"], "lines": 3},
    },
}
