"""A tool call in words. Agents name the arguments of their shell and edit tools in only a few ways."""

from collections.abc import Mapping

from agentfactory.core.conversations.entries import Call
from agentfactory.core.status.request import as_diff
from agentfactory.core.text.display import one_line
from agentfactory.core.text.fields import as_text, text_at

_COMMAND = ("command", "cmd")
_FILE = ("file_path", "filePath", "filepath", "path", "target_file")
_OLD = ("old_string", "oldString", "oldText", "old_str")
_NEW = ("new_string", "newString", "newText", "new_str", "content", "file_text")
_SUBJECT = ("pattern", "query", "url", "description", "tool", "message")


def _first(fields: Mapping[str, object], names: tuple[str, ...]) -> str | None:
    return next((value for name in names if isinstance(value := fields.get(name), str)), None)


def _edits(fields: Mapping[str, object], path: str) -> list[tuple[str, str]]:
    """Each file that these arguments change, with its diff."""
    if isinstance(changes := fields.get("changes"), dict):
        return [
            edit for name, each in changes.items() if isinstance(each, dict) for edit in _edits(each, name)
        ]
    if isinstance(edits := fields.get("edits"), list):
        return [edit for each in edits if isinstance(each, dict) for edit in _edits(each, path)]
    moved_to, new = _first(fields, ("move_path",)), _first(fields, _NEW)
    if (diff := _first(fields, ("unified_diff", "diff")) or "") or moved_to:
        return [(path, f"--- {path}\n+++ {moved_to or path}\n{diff}".rstrip("\n"))]
    if fields.get("type") == "delete":  # its content is what the file had
        gone = "".join(f"\n-{line}" for line in (new or "").splitlines())
        return [(path, f"--- {path}\n+++ /dev/null{gone}")]
    return [(path, as_diff(path, _first(fields, _OLD), new))] if path and new is not None else []


def describe(call: Call) -> str:
    """A first line that says what it does. The rest is the whole of a longer command, or an edit as a diff."""
    fields = call.input if isinstance(call.input, dict) else {}
    path = _first(fields, _FILE) or ""
    if edits := _edits(fields, path):
        return "\n".join([f"Edit {', '.join(dict(edits))}", *(diff for _, diff in edits)])
    # A command in a list is a shell with its script last.
    words = fields.get("command")
    command = as_text(words[-1]) if isinstance(words, list) and words else _first(fields, _COMMAND)
    if command and not path:
        return f"$ {command}"
    asked = text_at(fields, "questions.0.question")
    subject = path or _first(fields, _SUBJECT) or asked or (as_text(call.input) if call.input else "")
    return one_line(f"{call.name} {subject}")
