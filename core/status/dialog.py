"""Reads the question and the options out of a dialog's text."""

import re
import textwrap
from typing import NamedTuple

from agentfactory.core.harness.schema import Layout
from agentfactory.core.model import Question

_SIDES = "│┃║"
_FRAME = f" {_SIDES}╭╮╰╯┌┐└┘─━╌═▔"
_CURSOR = "❯›●>▸→"
_NUMBERED = re.compile(rf" *(?:([{_CURSOR}])|[↑↓])? *(?P<number>[0-9]{{1,2}})[.)] +(?P<label>\S.*)")
_LISTED = re.compile(rf" *[{_CURSOR}] +(?=\S)")
_KEY_HINT = re.compile(r"(?i)\b(?:ctrl\+|enter\b|esc\b)|[⇆↑←]")


class Choices(NamedTuple):
    start: int  # the line that they begin on
    labels: list[str]
    selected: int | None = None


def _unframed(line: str) -> str:
    """Columns are kept, since indentation tells a wrapped label from what follows it."""
    return re.sub(rf"^[ {_SIDES}]+", lambda edge: " " * len(edge[0]), line).rstrip(f" {_SIDES}")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _numbered(lines: list[str], described: bool) -> Choices:
    """The last list that counts from 1. Lines under a label describe it, or are the rest of it."""
    found, column = Choices(len(lines), []), None
    for index, line in enumerate(lines):
        option = _NUMBERED.fullmatch(line)
        if column is not None and _indent(line) >= column:
            if not described:
                found.labels[-1] += " " + line.strip()
            continue
        column = None
        if option and option["number"] == "1":
            found = Choices(index, [])
        if option and int(option["number"]) == len(found.labels) + 1:
            found = found._replace(selected=len(found.labels)) if option[1] else found
            found.labels.append(option["label"])
            column = option.start("label")
    return found._replace(labels=[label.partition("  ")[0] for label in found.labels])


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


def read_dialog(region: str, layout: Layout, *, described: bool = False) -> tuple[Question, int | None]:
    """The question, and the index of the option under the cursor if a mark shows it."""
    lines = [_unframed(line) for line in region.split("\n") if line.strip(_FRAME)]
    if layout == "numbered":
        choices = _numbered(lines, described)
    else:
        choices = _listed(lines) if layout == "list" else _buttons(lines)
    text = textwrap.dedent("\n".join(lines[: choices.start])).strip()
    return Question(text, tuple(choices.labels)), choices.selected


def same_question(one: Question, other: Question) -> bool:
    """Whether they differ in nothing but where their lines wrap."""

    def squeezed(question: Question) -> list[str]:
        return ["".join(part.split()) for part in (question.text, *question.options)]

    return squeezed(one) == squeezed(other)
