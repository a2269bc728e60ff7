"""Syntax colours, a line at a time: a hunk can begin anywhere, so a lexer's state would mislead."""

from functools import lru_cache

from pygments.lexer import Lexer  # type: ignore[import-untyped]
from pygments.lexers import find_lexer_class_for_filename  # type: ignore[import-untyped]
from pygments.token import Token  # type: ignore[import-untyped]

_LONGEST = 500
# A token gets the colour of the first family here that it belongs to.
_STYLES = (
    (Token.Comment, "muted"),
    (Token.String, "green"),
    (Token.Number, "amber"),
    (Token.Keyword.Constant, "amber"),
    (Token.Keyword, "accent"),
    (Token.Operator.Word, "accent"),
    (Token.Name.Tag, "accent"),
    (Token.Generic.Heading, "accent"),
    (Token.Generic.Subheading, "accent"),
    (Token.Name.Function, "blue"),
    (Token.Name.Class, "blue"),
    (Token.Name.Decorator, "blue"),
)


@lru_cache(256)
def _lexer(file_name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(file_name)
    return found(stripnl=False) if found else None


@lru_cache(2048)
def tokens(path: str, text: str) -> list[tuple[str, str]]:
    """The text in pieces, each with its role in the palette or ""."""
    lexer = _lexer(path.rpartition("/")[2])
    if not lexer or len(text) > _LONGEST:
        return [(text, "")]
    return [
        (piece.replace("\n", ""), next((style for family, style in _STYLES if token in family), ""))
        for token, piece in lexer.get_tokens(text)
    ]
