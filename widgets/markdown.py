"""Markdown as rows of spans, in the palette's colours."""

import io
from functools import lru_cache
from itertools import groupby, pairwise

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, TableElement
from rich.style import Style
from rich.syntax import Syntax
from rich.table import Table
from rich.theme import Theme

from agentfactory.core.text.display import escape_controls, one_line
from agentfactory.widgets.spans import Spans, wrap

_OPENING = 2000  # characters in which a text's first words are looked for
_LONGEST = 100_000  # characters; a longer text takes too long to lay out, and is shown as it is
# Rich draws in the terminal's first eight colours, each of which stands for a role here.
_ROLES = ("muted", "red", "green", "amber", "blue", "accent", "blue", "")
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_THEME = Theme(
    {f"markdown.h{level}": "bold magenta" if level < 3 else "bold" for level in range(1, 7)}
    | {"markdown.code": "yellow", "markdown.block_quote": "italic black", "markdown.hr": "black"}
    | {"markdown.item.bullet": "black", "markdown.item.number": "black", "markdown.list": "none"}
)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(
            str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 2)
        )


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False  # its edges are blank rows
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        # Rich would drop whatever looks like HTML, such as `List<int>`, and join the lines of a paragraph.
        self.parsed = _PARSER.parse(text)
        for token in self.parsed:
            for child in token.children or ():
                child.type = "hardbreak" if child.type == "softbreak" else child.type


def _role(style: Style | None) -> str:
    if not style:
        return ""
    colour = _ROLES[style.color.number % 8] if style.color and style.color.number is not None else ""
    effects = [name for name in ("bold", "italic", "underline", "strike") if getattr(style, name)]
    return " ".join([*effects, "muted" if style.dim else colour]).strip()


@lru_cache(4096)
def markdown_rows(text: str, width: int) -> list[Spans]:
    if len(text) > _LONGEST:
        return [((row, ""),) for row in wrap(text, width)]
    console = Console(width=width, file=io.StringIO(), theme=_THEME, force_terminal=True)
    rows = [
        tuple(
            ("".join(each.text for each in run), role)
            for role, run in groupby(line, lambda each: _role(each.style))
        )
        for line in console.render_lines(_Markdown(escape_controls(text).expandtabs(4)), pad=False)
    ]
    filled = [index for index, row in enumerate(rows) if any(part.strip() for part, _ in row)]
    return rows[filled[0] : filled[-1] + 1] if filled else []


@lru_cache(1024)
def opening(text: str) -> str:
    """Its first paragraph on one line, less Markdown's marks. A heading goes with the paragraph below it."""
    parts: list[str] = []
    for before, token in pairwise(_PARSER.parse(text[:_OPENING])):
        if before.type in ("heading_open", "paragraph_open"):
            parts.append(
                "".join(each.content or " " * ("break" in each.type) for each in token.children or ())
            )
            if before.type == "paragraph_open" and not parts[-1].endswith(":"):
                break
            parts[-1] += ":" * (before.type == "heading_open")
    return one_line(" ".join(parts) or text, 400)
