"""Comments on a diff's lines, and the prompt that they make."""

from collections.abc import Sequence

from msgspec import Struct

from agentfactory.core.git.patch import Kind


class Comment(Struct, frozen=True):
    """A remark on one line. It quotes the line, so it keeps its meaning when the file changes."""

    path: str
    kind: Kind
    number: int  # in the old file for a removed line; 0 for the file as a whole
    code: str
    text: str

    @property
    def place(self) -> str:
        return f"{self.path}:{self.number}" if self.number else self.path


def review_prompt(comments: Sequence[Comment]) -> str:
    parts = [
        "I reviewed your changes. Please address these comments. Paths are from the top of the repository."
    ]
    for comment in sorted(comments, key=lambda each: (each.path, each.number)):
        lines = [comment.place]
        if comment.kind == "removed":
            lines[0] += " (a line that you removed; the number is from before)"
        if code := comment.code.strip():
            lines.append(f"| {code[:300]}")  # not `>`, which would empty a file if the session were a shell
        parts.append("\n".join([*lines, comment.text]))
    return "\n\n".join(parts)
