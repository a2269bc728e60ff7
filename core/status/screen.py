"""Applies a harness's rules to one captured screen."""

import re

from msgspec import Struct

from agentfactory.core.harness.schema import DIALOGS, Detect, Pattern, Rule, ScreenState
from agentfactory.core.model import Question
from agentfactory.core.status.dialog import read_dialog
from agentfactory.core.text import one_line

_STYLE = re.compile(r"\x1b\[([0-9;:]*)m")
_CODES = re.compile(r"\x1b\[[0-9;:]*m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]")


class Sight(Struct, frozen=True, omit_defaults=True):
    """What the rules saw."""

    rule: str = ""
    state: ScreenState | None = None
    needs_quiet: bool = False
    certain: bool = False
    question: Question | None = None
    selected: int | None = None  # the option under the dialog's cursor
    numbered: bool = False
    draft: bool = False
    background: str = ""


def plain(screen: str) -> str:
    """A capture without its colours and trailing blanks."""
    return "\n".join(line.rstrip() for line in _CODES.sub("", screen).split("\n")).rstrip("\n")


def _without_dim(screen: str) -> str:
    kept, dim = [], False
    for index, piece in enumerate(_STYLE.split(screen)):
        if index % 2 == 0:
            kept.append("\n" * piece.count("\n") if dim else piece)
            continue
        for code in re.sub(r"\b[345]8;(?:5;\d+|2;\d+;\d+;\d+)", "39", piece).split(";"):
            dim = code == "2" or (dim and code not in ("", "0", "22"))
    return "".join(kept)


def _lines(screen: str) -> list[str]:
    return [line for line in plain(screen).replace("\xa0", " ").split("\n") if line]


def _region(pattern: Pattern, lines: list[str], title: str) -> str | None:
    """The pattern's region, if the pattern holds there."""
    if pattern.title and not re.search(pattern.title, title):
        return None
    lines = lines[-pattern.lines :]
    if pattern.after:
        edges = [index for index, line in enumerate(lines) if re.search(pattern.after, line)]
        lines = lines[edges[-1] + 1 :] if edges else lines
    text = "\n".join(lines)
    found = all(re.search(regex, text, re.M) for regex in pattern.match)
    return text if found and not any(re.search(regex, text, re.M) for regex in pattern.unless) else None


def _rules(detect: Detect) -> list[Rule]:
    return detect.rules + [
        Rule(name="awaiting_input", state="prompt", match=[regex], unless=detect.working, quiet=True)
        for regex in detect.awaiting_input
    ]


def read_screen(detect: Detect, screen: str, title: str = "") -> Sight:
    lines = _lines(screen)
    background = ""
    if detect.background and (text := _region(detect.background, lines, title)):
        found = re.search(next(iter(detect.background.match), ".*"), text, re.M)
        background = one_line(found[0]) if found else ""
    draft = (
        bool(detect.draft)
        and _region(detect.draft or Pattern(), _lines(_without_dim(screen)), title) is not None
    )
    for rule in _rules(detect):
        if (text := _region(rule, lines, title)) is None:
            continue
        question, selected, numbered = None, None, False
        if rule.state in DIALOGS:
            question, selected, numbered = read_dialog(text)
        elif rule.state == "prompt":
            question = Question(text.rpartition("\n")[2].strip())
        draft = draft and question is None
        return Sight(
            rule.name, rule.state, rule.quiet, rule.certain, question, selected, numbered, draft, background
        )
    return Sight(draft=draft, background=background)
