"""What an agent asks permission for, from its own report, which has all of it where a dialog may not.

Several requests can be open at once, and a dialog does not say which one it shows. So a report is used only
where it explains the dialog's lines, and any line that it does not explain is shown with it.
"""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from agentfactory.core.harness.schema import RequestFields
from agentfactory.core.model.session import Question
from agentfactory.core.text.display import one_line
from agentfactory.core.text.fields import as_text, text_at, value_at

MAX_REQUEST = 1 << 20  # characters
_MOST_HEADINGS = 8  # lines of a dialog that are the agent's own words, not the request
# What drawing a text adds to it or takes from it: spaces, frames, scroll marks and Markdown's signs.
_DECORATION = re.compile(r"[\s\u2500-\u259f↑↓•*_`#|-]+")
_GUTTER = re.compile(r"^ *(?:\d+ *[+-]?|\$ )")


class Request(Struct, frozen=True, omit_defaults=True):
    text: str
    summary: str
    is_edit: bool = False
    partial: bool = False  # it was over the limit
    answered: bool = False  # some dialog has been answered since it came, perhaps its own


def as_diff(path: str, old: str | None, new: str) -> str:
    """One hunk: the lines that the two have in common at each end are its context."""
    before, after = (old or "").splitlines(), new.splitlines()
    header = [f"--- {path}", f"+++ {path}", *(["@@ the whole file @@"] if old is None else [])]
    head = tail = 0
    while head < min(len(before), len(after)) and before[head] == after[head]:
        head += 1
    while tail < min(len(before), len(after)) - head and before[-1 - tail] == after[-1 - tail]:
        tail += 1
    parts = [
        (" ", before[:head]),
        ("-", before[head : len(before) - tail]),
        ("+", after[head : len(after) - tail]),
        (" ", before[len(before) - tail :]),
    ]
    return "\n".join([*header, *(sign + line for sign, lines in parts for line in lines)])


def _details(fields: RequestFields, body: object) -> list[str]:
    shown = {fields.command, fields.file, fields.old, fields.new, *fields.text}
    details = value_at(body, fields.details)
    return [
        f"{name}: {as_text(value)}"
        for name, value in (details.items() if isinstance(details, dict) else ())
        if f"{fields.details}.{name}" not in shown and value is not False
    ]


def read_request(fields: RequestFields, body: object) -> Request | None:
    command, path, old, new = (
        text_at(body, each) for each in (fields.command, fields.file, fields.old, fields.new)
    )
    diff = as_diff(path or "", old, new) if new is not None else None
    parts = [command, diff, *(text_at(body, each) for each in fields.text), *_details(fields, body)]
    if not (text := "\n".join(part.rstrip("\n") for part in parts if part)):
        return None
    summary = f"$ {command}" if command else f"Edit {path}" if path else text
    return Request(text[:MAX_REQUEST], one_line(summary), bool(path), len(text) > MAX_REQUEST)


def _bare(text: str) -> str:
    return _DECORATION.sub("", text)


def _unexplained(request: Request, lines: list[str]) -> tuple[int, list[str]]:
    """How many characters of these lines the request has, and the lines that it lacks."""
    whole, found, missing = _bare(request.text), 0, []
    for line in lines:
        if (bare := _bare(_GUTTER.sub("", line))) in whole:
            found += len(bare)
        # The file's own lines around an edit are numbered, and are no part of the request.
        elif not (request.is_edit and re.match(r" *\d+ ", line)):
            missing.append(line.strip())
    return found, missing


def complete(shown: Question, requests: Sequence[Request], cut: str) -> Question:
    """The dialog's question, with the text of the one request that it is surely about, if there is one.

    `cut` matches the lines in which the dialog says that it has left something out.
    """
    lines = [line for line in shown.text.split("\n") if not (cut and re.search(cut, line))]
    # An answered request may be an earlier one, so it is no reason to doubt a dialog that is whole.
    candidates = {each.text: each for each in requests if shown.partial or not each.answered}.values()
    fits = [(*_unexplained(each, lines), each) for each in candidates]
    best = max((found for found, _, _ in fits), default=0)
    fits = [fit for fit in fits if fit[0] == best]
    if len(fits) > 1 or not best:
        # With nothing to compare, as where a dialog shows none of a long command, it is the only one open.
        fits = [fit for fit in fits if shown.partial and not fit[2].answered]
    if len(fits) != 1 or (shown.partial and len(fits[0][1]) > _MOST_HEADINGS):
        return shown
    _, missing, request = fits[0]
    text = "\n\n".join(filter(None, [request.text, "\n".join(missing)]))
    return replace(shown, text=text, summary=request.summary, partial=request.partial)
