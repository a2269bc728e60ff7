"""The guide that teaches an agent to delegate, and how it gets into a repository."""

from collections.abc import Iterator
from pathlib import Path

from agentfactory.core.model.errors import AfError

# Claude Code reads the first; Codex, Gemini, OpenCode and pi read the second.
_PLACES = (".claude/skills/af/SKILL.md", ".agents/skills/af/SKILL.md")
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
_HEADING = "## Delegating with af"
_ROLES = f"""{_HEADING}

- If your prompt begins with `ROLE: EXECUTOR`, do the task yourself, delegate nothing, and end with a summary.
- Otherwise you may coordinate: `af skill` explains how to hand tasks to other agents and check their work.
"""


def guide() -> str:
    return Path(__file__).with_name("SKILL.md").read_text(encoding="utf-8")


def _add_guide(path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(guide())
    except FileExistsError:
        return "kept"
    return "wrote"


def _add_roles(path: Path) -> str:
    with path.open("a+b") as file:
        file.seek(0)
        before = file.read()
        if _HEADING.encode() in before:
            return "kept"
        if before:
            file.write(b"\n" if before.endswith(b"\n") else b"\n\n")
        file.write(_ROLES.encode())
    return "added to" if before else "wrote"


def install() -> Iterator[tuple[str, Path]]:
    """Adds the guide and the roles to the current repository, or folder. Yields what it did to each file."""
    try:
        here = Path.cwd()
        root = next((each for each in (here, *here.parents) if (each / ".git").exists()), here)
        for place in _PLACES:
            yield _add_guide(root / place), root / place
        for name in [each for each in _INSTRUCTIONS if (root / each).exists()] or _INSTRUCTIONS[:1]:
            yield _add_roles(root / name), root / name
    except OSError as error:
        raise AfError(
            f"cannot write {error.filename or 'here'}: {error.strerror}; fix that and try again"
        ) from None
