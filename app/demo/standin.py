"""A scripted stand-in for a coding agent, for `af demo` and the tests. Standard library only.

It has a composer, dialogs and hooks, like the real ones. A prompt's first word picks what it does:

    SLOW n      stream for n seconds          SILENT n    think for n seconds
    RUN cmd     ask permission for cmd        ASK         ask a multiple-choice question
    SAY text    reply with exactly that       ERR         fail with an API error
    LIMIT       hit a usage limit             DEAF n      take the prompt, and show nothing for n seconds
    SH cmd      run cmd, reply with its output            BG          leave a shell running
    PONDER      think until Escape, which puts the prompt back            otherwise, echo the prompt

It has their traps too: `!cmd` is a shell command, `exit` quits, and Enter completes a final `@name` or `$name`.

`--record FILE` appends each prompt and answer as a line of JSON, `--trust` starts with a trust dialog,
`--resume ID` and `--conversation ID` name the conversation, and any other argument is a first prompt.
"""

import argparse
import codecs
import json
import os
import re
import select
import signal
import subprocess
import sys
import termios
import textwrap
import time
import tty
import uuid
from collections.abc import Generator

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
# Like some real agents, it takes an Enter that follows a paste this closely for part of the paste.
PASTE_ECHO = 0.03
DIM, BOLD, ACCENT, GREEN, RED, RESET = (
    "\x1b[2m",
    "\x1b[1m",
    "\x1b[38;2;215;140;95m",
    "\x1b[32m",
    "\x1b[31m",
    "\x1b[0m",
)
ACTIVITY = (
    ("Read", "src/billing/invoice.py", "214 lines"),
    ("Search", '"round_half_even"', "7 matches in 3 files"),
    ("Edit", "src/billing/tax.py", f"{GREEN}+12{RESET} {RED}-4{RESET}"),
    ("Run", "pytest tests/billing -q", f"{GREEN}48 passed{RESET} in 1.9s"),
    ("Read", "docs/currencies.md", "61 lines"),
)

Dialog = tuple[str, list[str]]
# A turn yields the seconds to wait, or a dialog and is then sent the choice. It returns its reply.
Turn = Generator[float | Dialog, int, str]


class StandIn:
    def __init__(self, options: argparse.Namespace) -> None:
        self.record_path: str | None = options.record
        self.conversation: str = options.resume or options.conversation or str(uuid.uuid4())
        self.lines = [
            f"{ACCENT}✻{RESET} {BOLD}Stand-in agent{RESET} {DIM}· scripted, with no model behind it{RESET}",
            "",
        ]
        self.queue: list[str] = options.prompts
        self.draft = self.unread = self.turn_id = self.put_back = self.background = ""
        self.turn: Turn | None = None
        self.dialog: Dialog | None = (
            ("Do you trust this folder?", ["No, exit", "Yes, I trust it"]) if options.trust else None
        )
        self.selected = 0
        self.wake_at = self.pasted_at = 0.0

    def record(self, **entry: str) -> None:
        if self.record_path:
            with open(self.record_path, "a") as file:
                file.write(json.dumps(entry | {"conversation": self.conversation}) + "\n")

    def hook(self, name: str, **payload: str) -> None:
        if program := os.environ.get("AF_HOOK"):
            body = payload | {"conversation": self.conversation, "turn": self.turn_id}
            subprocess.run([program, name], input=json.dumps(body).encode())

    def say(self, mark: str, text: str) -> None:
        rows = [
            row
            for line in text[-2000:].splitlines()
            for row in textwrap.wrap(line, os.get_terminal_size().columns - 3)
        ]
        self.lines += [f"{' ' if index else mark} {row}" for index, row in enumerate(rows)] + [""]

    def play(self, prompt: str) -> Turn:
        word, _, rest = prompt.lstrip().partition(" ")
        seconds = float(number[0]) if (number := re.match(r"\d+(\.\d+)?", rest)) else 1.0
        if word == "SLOW":
            for step in range(int(seconds * 2)):
                tool, subject, outcome = ACTIVITY[(step + len(prompt)) % len(ACTIVITY)]
                self.lines += [
                    f"{GREEN}●{RESET} {BOLD}{tool}{RESET} {subject}",
                    f"  {DIM}└{RESET} {outcome}",
                    "",
                ]
                yield 0.5
            return "Finished streaming."
        if word == "SILENT":
            yield seconds
            return "Finished thinking."
        if word == "PONDER":
            self.put_back = prompt
            yield 3600
        if word == "RUN":
            choice = yield (f"Run this command?\n  $ {rest}", ["Yes", "Yes, and always allow it", "No"])
            yield 0.3
            return "Not run, then." if choice == 2 else f"Ran {rest}."
        if word == "ASK":
            choices = ["SQLite", "Postgres"]
            return f"Using {choices[(yield (rest or 'Which database should I use?', choices))]}."
        yield 0.05
        if word == "ERR":
            raise ConnectionError("API Error: 400")
        if word == "LIMIT":
            raise ConnectionError("Usage limit reached · resets 3pm")
        if word == "BG":
            self.background = " · 1 shell"
        if word == "SH":
            return subprocess.getoutput(rest)
        return rest if word == "SAY" else f"Echo: {prompt}"

    def step(self, choice: int | None = None) -> None:
        if not self.turn:
            prompt, self.turn_id = self.queue.pop(0), uuid.uuid4().hex
            self.record(prompt=prompt)
            if prompt.startswith("DEAF "):
                time.sleep(float(prompt.split()[1]))
            self.hook("submit", prompt=prompt)
            self.say(f"{DIM}>{RESET}", re.sub(r"^(SLOW \d+ |SAY .*)", "", prompt) or "Sum up")
            self.turn = self.play(prompt)
        try:
            wanted = next(self.turn) if choice is None else self.turn.send(choice)
        except StopIteration as end:
            self.finish("●", end.value, "stop")
        except ConnectionError as error:
            self.finish(f"{RED}✕{RESET}", str(error), "error")
        else:
            if isinstance(wanted, tuple):
                self.dialog, self.selected = wanted, 0
            else:
                self.wake_at = time.monotonic() + wanted

    def finish(self, mark: str, reply: str, hook: str = "") -> None:
        self.say(mark, reply)
        self.turn, self.dialog, self.wake_at = None, None, 0
        self.draw()
        if hook:
            self.hook(hook, reply=reply)

    def choose(self, index: int) -> None:
        assert self.dialog
        self.record(answer=self.dialog[1][index])
        self.dialog = None
        if self.turn:
            self.step(index)
        elif index == 0:
            sys.exit(1)

    def enter(self) -> None:
        text, self.draft = self.draft, ""
        if text.strip() in ("/exit", "exit"):
            sys.exit(0)
        elif re.search(r"(?<!\S)[@$]\w+\Z", text):
            self.draft = f"{text}-completed "
        elif text.startswith("!"):
            self.record(shell=text[1:])
        elif text.strip():
            self.queue.append(text)

    def key(self, key: str) -> None:
        if key == "\x1b" and self.turn:
            self.draft, self.put_back = self.draft or self.put_back, ""
            self.finish(f"{RED}■{RESET}", "Interrupted")
        elif self.dialog:
            count = len(self.dialog[1])
            self.selected = (self.selected + {"\x1b[A": -1, "\x1b[B": 1}.get(key, 0)) % count
            if key == "\r" or key in list("123456789"[:count]):
                self.choose(self.selected if key == "\r" else int(key) - 1)
        elif key == "\r" and time.monotonic() - self.pasted_at > PASTE_ECHO:
            self.enter()
        elif key in ("\x03", "\x15", "\x7f"):
            self.draft = self.draft[:-1] if key == "\x7f" else ""
        elif key in ("\r", "\x1b[13;2u"):
            self.draft += "\n"
        elif key.isprintable():
            self.draft += key

    def read(self, text: str) -> None:
        self.unread += text
        while self.unread:
            if self.unread.startswith(PASTE_START):
                pasted, ended, rest = self.unread.removeprefix(PASTE_START).partition(PASTE_END)
                if not ended:
                    return
                self.draft += "" if self.dialog else pasted
                self.unread, self.pasted_at = rest, time.monotonic()
            elif key := re.match(r"\x1b\[[0-9;]*[@-~]|\x1b(?!\[)|[^\x1b]", self.unread):
                self.unread = self.unread[key.end() :]
                self.key(key[0])
            else:
                return

    def draw(self) -> None:
        width, height = os.get_terminal_size()
        rule, cursor = DIM + "─" * width + RESET, "\x1b[?25l"
        if self.dialog:
            text, choices = self.dialog
            marks = [f"{ACCENT}❯" if index == self.selected else " " for index in range(len(choices))]
            rows = [
                f" {mark} {index}. {choice}{RESET}"
                for index, (mark, choice) in enumerate(zip(marks, choices, strict=True), 1)
            ]
            bottom = [
                rule,
                *(f" {line}" for line in text.splitlines()),
                "",
                *rows,
                "",
                f" {DIM}enter to confirm · esc to cancel{RESET}",
            ]
        else:
            short = len(self.draft) < width - 4 and self.draft.isprintable()
            draft = self.draft if short else f"[{len(self.draft)} characters]"
            footer = (
                f"{ACCENT}✻ Working…{RESET} {DIM}esc to interrupt"
                if self.turn
                else f"{DIM}ready{self.background}"
            )
            bottom = [rule, f"❯ {draft or DIM + 'Type a prompt' + RESET}", rule, f"  {footer}{RESET}"]
            cursor = f"\x1b[{height - 2};{len(draft) + 3}H\x1b[?25h"
        self.lines = self.lines[-500:]
        rows = [*self.lines, *[""] * (height - len(self.lines) - len(bottom)), *bottom][-height:]
        sys.stdout.write(
            "\x1b[?2026h\x1b[H" + "\r\n".join(f"\x1b[2K{row}" for row in rows) + cursor + "\x1b[?2026l"
        )
        sys.stdout.flush()

    def run(self) -> None:
        resized, notifier = os.pipe()
        signal.signal(signal.SIGWINCH, lambda *_: os.write(notifier, b"."))
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.hook("start")
        while True:
            self.draw()
            due = (self.turn or self.queue) and not self.dialog
            ready, _, _ = select.select(
                [0, resized], [], [], max(0, self.wake_at - time.monotonic()) if due else None
            )
            if resized in ready:
                os.read(resized, 64)
            if 0 in ready:
                data = os.read(0, 1 << 16) or sys.exit(0)
                # It is the Escape key only if nothing follows.
                while data.endswith(b"\x1b") and select.select([0], [], [], 0.03)[0]:
                    data += os.read(0, 1 << 16) or sys.exit(0)
                self.read(decoder.decode(data))
            elif not ready:
                self.step()


def main(kind: type[StandIn] = StandIn) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("--record", "--resume", "--conversation", "--model"):
        parser.add_argument(name)
    parser.add_argument("--trust", action="store_true")
    parser.add_argument("prompts", nargs="*")
    agent = kind(parser.parse_args())
    saved = termios.tcgetattr(0)
    tty.setraw(0)
    sys.stdout.write("\x1b[?2004h\x1b[?7l")
    try:
        agent.run()
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


if __name__ == "__main__":
    main()
