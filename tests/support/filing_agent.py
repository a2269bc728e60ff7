"""The stand-in agent, with a conversation file and the habits that people's settings give real agents.

It is run as a script, and keeps its files in $AGENT_HOME. Words in $HABITS switch the habits on:

    no-hooks   no hook fires                         vim     the first Escape only leaves insert mode
    stubborn   Escape does nothing                   no-end  its file does not mark the end of a turn

`keys.json` may rebind submit to Ctrl+J. A prompt with FORBIDDEN is refused, after its submit hook. `TWICE` reports
an ending, works on until the file `go-on` exists, and gives another reply. `/clear` starts a new conversation, and
`MOVE` moves its file in mid-turn.
"""

import json
import os
import shlex
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path

from agentfactory.app.demo import standin
from agentfactory.app.demo.harness import HARNESS as STAND_IN

NAME = "filing"
HARNESS = STAND_IN | {
    "command": shlex.join([sys.executable, __file__])
    + " {{if .Resume}}--resume {{.Resume}}{{else}}--conversation {{.Conversation}}{{end}}"
    + "{{if .Fork}} --fork {{.ForkFile}}{{end}}",
    "stored": 'newest "$AGENT_HOME"/$conversation.jsonl | in_folder | while next_file; do'
    """ row "$(basename "$file" .jsonl)" "$(after '"text": "' <"$file" | head -n 1)"; done""",
    "account": ["AGENT_HOME"],
    "events": [
        {"event": "submit", "means": "submitted", "prompt": "prompt", "turn": "turn", "file": "file"},
        {
            "event": "stop",
            "means": "ended",
            "reply": "reply",
            "turn": "turn",
            "file": "file",
            "provisional": True,
        },
    ],
    "conversation": {
        "find": 'find "$AGENT_HOME" -name "$conversation.jsonl" | grep . || echo; ls -t "$AGENT_HOME"/*.jsonl',
        "lines": [
            {"kind": kind, "when": {"kind": f"^{kind}$"}, "text": ["text"]}
            for kind in ("prompt", "reply", "ended", "interrupted", "error", "refused")
        ],
    },
    "away": {
        "composer": STAND_IN["away"]["composer"],
        "signs": [
            *(each for each in STAND_IN["away"]["signs"] if "source" not in each),
            {"source": "conversation", "match": '"kind": "(prompt|reply)"', "means": "working"},
            {"source": "conversation", "match": '"kind": "ended"', "means": "ended"},
        ],
    },
    "keymap": {"find": 'echo "$AGENT_HOME/keys.json"', "submit": [r'"submit": "(.*?)"']},
    "detect": STAND_IN["detect"]
    | {"modes": [{"region": "below", "match": ["-- INSERT --"], "before_interrupt": ["Escape"]}]},
}


class FilingAgent(standin.StandIn):
    def __init__(self, options):
        super().__init__(options)
        self.home, self.habits = Path(os.environ["AGENT_HOME"]), os.environ.get("HABITS", "").split()
        self.folder, self.inserting = self.home, "vim" in self.habits

    @property
    def file(self):
        return self.folder / f"{self.conversation}.jsonl"

    def write(self, kind, text=""):
        with self.file.open("a") as file:
            if source and not file.tell():  # as Claude Code does, a fork copies its past at its first prompt
                file.write(source)
            line = {
                "kind": kind,
                "text": text,
                "timestamp": datetime.now(UTC).isoformat(),
                "cwd": os.getcwd(),
            }
            print(json.dumps(line), file=file)

    def hook(self, name, **payload):
        if "no-hooks" not in self.habits:
            super().hook(name, file=str(self.file), **payload)

    def play(self, prompt):
        if "FORBIDDEN" in prompt:
            yield 0.3
            self.write("refused", "not allowed")
            self.draft = prompt
            raise ConnectionError("Refused")
        self.write("prompt", prompt)
        if prompt == "MOVE":
            yield 1
            old, self.folder = self.file, self.home / "moved"
            self.folder.mkdir()
            old.rename(self.file)
            yield 0.3
        if prompt == "TWICE":
            self.write("reply", "a draft")
            self.hook("stop", reply="a draft")
            while not (self.home / "go-on").exists():
                yield 0.05
            return "the final reply"
        return (yield from super().play(prompt))

    def finish(self, mark, reply, hook=""):
        if reply != "Refused":
            self.write({"stop": "reply", "error": "error", "": "interrupted"}[hook], reply)
        super().finish(mark, reply, hook)
        if hook == "stop" and "no-end" not in self.habits:
            self.write("ended")

    def enter(self):
        if self.draft == "/clear":
            self.draft, self.conversation = "", str(uuid.uuid4())
        super().enter()

    def key(self, key):
        if (self.home / "keys.json").exists() and not self.dialog:
            key = {"\x1b[106;5u": "\r", "\r": "\x1b[13;2u"}.get(key, key)
        if key == "\x1b" and (self.inserting or "stubborn" in self.habits):
            self.inserting = False
        else:
            super().key(key)

    def draw(self):
        super().draw()
        if self.inserting:
            print(f"\x1b7\x1b[{os.get_terminal_size().lines};60H-- INSERT --\x1b8", end="", flush=True)


if __name__ == "__main__":
    source = ""
    if "--fork" in sys.argv:
        place = sys.argv.index("--fork")
        source = Path(sys.argv[place + 1]).read_text()
        del sys.argv[place : place + 2]
    standin.main(FilingAgent)
