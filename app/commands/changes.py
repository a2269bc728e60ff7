from agentfactory.app.cli import render
from agentfactory.app.cli.command import SESSION, Arg, Call, command
from agentfactory.core.git import changes
from agentfactory.core.git.patch import FileDiff
from agentfactory.core.text.display import escape_controls

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def _row(file: FileDiff) -> render.Row:
    path = f"{file.old_path} → {file.path}" if file.change == "renamed" else file.path
    lines = "binary" if file.binary else f"+{file.added} -{file.removed}"
    style = {"added": "green", "deleted": "red"}.get(file.change, "")
    return {"CHANGE": (file.change, style), "LINES": lines, "FILE": path}


def _for_a_screen(call: Call, patch: bytes) -> bytes:
    lines, in_head = [], False
    for line in escape_controls(patch.decode(errors="replace")).split("\n"):
        in_head = line.startswith("diff --git ") or (in_head and not line.startswith("@@"))
        lines.append(render.paint(call, line, "bold" if in_head and line else _STYLES.get(line[:1], "")))
    return "\n".join(lines).encode()


@command(
    "diff",
    "Show what a session's agent has changed",
    SESSION,
    Arg("--stat", "list the files, with lines added and removed"),
    Arg("--json", "the same list as JSON"),
    examples=["af diff api", "af diff api --stat", "af diff api | git apply"],
)
async def diff(call: Call) -> None:
    """Everything that differs from when the session started: committed or not, and new files too.
    Changes that were there before are left out. The index and the files are not touched."""
    args = call.args
    found = await changes.compare(call.engine, args.session)
    if found.note:
        call.warn(found.note)
    if args.json or args.stat:
        files = await found.files()
        if args.json:
            return call.json([file.to_json() for file in files])
        return render.table(call, [_row(file) for file in files]) if files else call.print("No changes.")
    call.write(_for_a_screen(call, found.patch) if call.width or call.colour else found.patch)
    return None
