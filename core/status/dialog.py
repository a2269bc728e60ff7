"""Reads the question and the options out of a dialog's text."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from agentfactory.core.harness.schema import Rule
from agentfactory.core.model.session import Question
from agentfactory.core.status.approval import approves_once

_SIDES = "│┃║"
_FRAME = f" {_SIDES}╭╮╰╯┌┐└┘─━╌═▔"
_CURSOR = "❯›●>▸→"
_NUMBERED = re.compile(
    rf" *(?:(?P<cursor>[{_CURSOR}])|[↑↓])? *(?P<box>\[.\] )?(?P<number>[0-9]{{1,2}})"
    r"(?:[.)]| \((?:(?P<dot>●)|○)\)|(?= \[.\] )) +(?P<label>\S.*)"
)
_LISTED = re.compile(rf" *[{_CURSOR}] +(?=\S)")
_LETTERED = re.compile(r" *(?P<label>\S.*?) {2,}(?P<letter>[a-z])")
_KEY_HINT = re.compile(r"(?i)\b(?:ctrl\+|enter\b|esc\b)|[⇆↑←]")


class Choices(NamedTuple):
    start: int  # the line that they begin on
    labels: list[str]
    selected: int | None = None
    in_full: list[str] | None = None  # each label with its description, where there are any


def _unframed(line: str) -> str:
    """Columns are kept, since indentation tells a wrapped label from what follows it."""
    return re.sub(rf"^[ {_SIDES}]+", lambda edge: " " * len(edge[0]), line).rstrip(f" {_SIDES}")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _numbered(lines: list[str], described: bool) -> Choices:
    """The last list that counts from 1. Lines under a label describe it, or are the rest of it."""
    start, selected, column = len(lines), None, None
    options: list[list[str]] = []  # the rows of each
    for index, line in enumerate(lines):
        option = _NUMBERED.fullmatch(line)
        if column is not None and _indent(line) >= column:
            options[-1].append(line.strip())
            continue
        if column is not None and line.strip() == "↓":  # the list is cut off here, perhaps in mid-label
            options[-1][-1] += "…"
        column = None
        if option and option["number"] == "1":
            start, selected, options = index, None, []
        if option and int(option["number"]) == len(options) + 1:
            selected = len(options) if option["cursor"] or option["dot"] else selected
            options.append([(option["box"] or "") + option["label"]])
            column = option.start("label")
    in_full = [" ".join(rows) for rows in options]
    labels = [rows[0] for rows in options] if described else in_full
    # Descriptions may stand in a column of their own. Two spaces in just one label are part of that label.
    if sum("  " in rows[0] for rows in options) > 1:
        labels = [label.partition("  ")[0] for label in labels]
    return Choices(start, labels, selected, in_full)


def _listed(lines: list[str]) -> Choices:
    """The line with the cursor, and its neighbours that start in the same column."""
    cursors = [(index, found.end()) for index, line in enumerate(lines) if (found := _LISTED.match(line))]
    if not cursors:
        return Choices(len(lines), [])
    cursor, column = cursors[-1]
    first, last = cursor, cursor + 1
    while first and _indent(lines[first - 1]) == column:
        first -= 1
    while last < len(lines) and _indent(lines[last]) == column:
        last += 1
    return Choices(first, [line[column:] for line in lines[first:last]], cursor - first)


def _buttons(lines: list[str]) -> Choices:
    """The last row that has several labels, less any hints about keys."""
    for index in reversed(range(len(lines))):
        labels = [cell for cell in re.split(r" {2,}", lines[index].strip()) if not _KEY_HINT.search(cell)]
        if len(labels) > 1:
            return Choices(index, labels)
    return Choices(len(lines), [])


def _lettered(lines: list[str]) -> Choices:
    """The lines that end in the letter which picks them."""
    rows = {index: found for index, line in enumerate(lines) if (found := _LETTERED.fullmatch(line))}
    return Choices(min(rows, default=len(lines)), [found["label"] for found in rows.values()])


def shortcuts(region: str, labels: Sequence[str], rule: Rule) -> tuple[str, ...]:
    """The keys that pick the dialog's options at once, in their order."""
    if rule.layout == "lettered":
        return tuple(found["letter"] for found in map(_LETTERED.fullmatch, unframe(region)) if found)
    numbered = zip("123456789" if rule.digits else "", labels, strict=False)
    return tuple(
        "Escape" if rule.escape and re.search(rule.escape, label) else digit for digit, label in numbered
    )


def unframe(region: str) -> list[str]:
    return [_unframed(line) for line in region.split("\n") if line.strip(_FRAME)]


def read_dialog(region: str, rule: Rule) -> tuple[Question, int | None]:
    """The question, and the index of the option under the cursor if a mark shows it."""
    lines = unframe(region)
    if rule.layout == "numbered":
        choices = _numbered(lines, described=rule.state in ("question", "menu"))
    else:
        choices = {"list": _listed, "buttons": _buttons, "lettered": _lettered}[rule.layout](lines)
    text = textwrap.dedent("\n".join(lines[: choices.start])).strip()
    # An option's description may say that it approves more than its label does.
    labels = choices.labels if rule.state == "question" else choices.in_full or choices.labels
    return Question(text, tuple(choices.labels), once=approves_once(text, labels, rule)), choices.selected


def same_question(one: Question, other: Question) -> bool:
    """Whether they differ in nothing but where their lines wrap."""

    def squeezed(question: Question) -> list[str]:
        return ["".join(part.split()) for part in (question.text, *question.options)]

    return one.partial == other.partial and squeezed(one) == squeezed(other)
