"""The part of Go's text/template that harness commands use.

Fields, `if`/`else if`/`else`/`end`, string literals, parentheses, pipes, trim markers and comments;
the functions `shellquote`, `printf` (`%s`, `%q`) and `index`. Anything else is a TemplateError.
"""

import ast
import json
import re
from collections.abc import Callable, Iterator, Mapping

Value = str | bool | Mapping[str, str]
Fields = Mapping[str, Value]
Expression = Callable[[Fields], Value]

TEXT_FIELDS = (
    *("Name", "Harness", "Model", "WorkDir", "FilesDir"),
    *("Args", "Effort", "Autonomous", "Conversation", "Resume", "Fork", "ForkFile", "Mcp"),
)
MAP_FIELDS = ("Config", "Env")
MAX_DEPTH = 50

_STRING = r'"(?:[^"\\\n]|\\.)*"|`[^`]*`'
_ACTION = re.compile(rf'\{{\{{(-\s)?(/\*.*?\*/|(?:{_STRING}|[^"`])*?)(\s-)?\}}\}}', re.S)
_TOKEN = re.compile(rf"{_STRING}|[()|]|[^\s()|]+")


class TemplateError(ValueError):
    pass


def _text(value: Value) -> str:
    if isinstance(value, Mapping):
        raise TemplateError("a map is not text; pick one entry, as in .Config.key")
    return str(value).lower() if isinstance(value, bool) else value


def _shellquote(*values: Value) -> str:
    if len(values) != 1:
        raise TemplateError("shellquote takes one value")
    return "'" + _text(values[0]).replace("'", "'\\''") + "'"


def _printf(*values: Value) -> str:
    if not values:
        raise TemplateError("printf needs a format")
    pattern, *rest = map(_text, values)

    def fill(verb: re.Match[str]) -> str:
        if verb[1] == "%":
            return "%"
        if verb[1] not in ("s", "q"):
            raise TemplateError(f"printf supports %s and %q, not {verb[0]!r}")
        if not rest:
            raise TemplateError(f"printf has too few values for {pattern!r}")
        return rest.pop(0) if verb[1] == "s" else json.dumps(rest.pop(0), ensure_ascii=False)

    filled = re.sub(r"%(.?)", fill, pattern, flags=re.S)
    if rest:
        raise TemplateError(f"printf has too many values for {pattern!r}")
    return filled


def _index(*values: Value) -> str:
    if len(values) != 2 or not isinstance(values[0], Mapping):
        raise TemplateError('index takes a map and a key, as in index .Config "key"')
    return values[0].get(_text(values[1]), "")


_FUNCTIONS: dict[str, Callable[..., str]] = {"shellquote": _shellquote, "printf": _printf, "index": _index}


def _literal(token: str) -> str:
    if token[0] == "`":
        return token[1:-1]
    escapes = r'[abfnrtv\\"]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[0-3][0-7]{2}'
    if not re.fullmatch(rf'"(?:[^\\\0\r]|\\(?:{escapes}))*"', token):
        raise TemplateError(f"bad escape in the string {token}")
    return str(ast.literal_eval(token))


def _operand(tokens: list[str], depth: int) -> Expression:
    token = tokens.pop(0)
    if token == "(":
        inner = _pipeline(tokens, depth + 1)
        if not tokens:
            raise TemplateError("a ( is not closed")
        tokens.pop(0)
        return inner
    if re.fullmatch(_STRING, token):
        text = _literal(token)
        return lambda _: text
    path = re.fullmatch(r"\.(\w+)(?:\.(\w+))?", token)
    if not path:
        raise TemplateError(f"{token!r} is not supported; use fields, if, shellquote, printf and index")
    name, key = path.groups()
    if name not in (MAP_FIELDS if key else TEXT_FIELDS + MAP_FIELDS):
        raise TemplateError(f"no field {token}; there are .{', .'.join(TEXT_FIELDS + MAP_FIELDS)}")
    return (lambda fields: _index(fields[name], key)) if key else (lambda fields: fields[name])


def _stage(tokens: list[str], piped: Expression | None, depth: int) -> Expression:
    function = _FUNCTIONS[tokens.pop(0)] if tokens and tokens[0] in _FUNCTIONS else None
    operands = []
    while tokens and tokens[0] not in ("|", ")"):
        operands.append(_operand(tokens, depth))
    if piped:
        operands.append(piped)
    if function:
        return lambda fields: function(*(operand(fields) for operand in operands))
    if len(operands) != 1 or piped:
        raise TemplateError("expected one value, or a function and its values")
    return operands[0]


def _pipeline(tokens: list[str], depth: int) -> Expression:
    if depth > MAX_DEPTH or tokens.count("|") > MAX_DEPTH:
        raise TemplateError(f"more than {MAX_DEPTH} levels or pipes")
    expression = _stage(tokens, None, depth)
    while tokens and tokens[0] == "|":
        tokens.pop(0)
        expression = _stage(tokens, expression, depth)
    if tokens and not depth:
        raise TemplateError("a ) has no (")
    return expression


def _pieces(source: str) -> Iterator[str | list[str]]:
    """Plain text as strings, and each action as its tokens."""
    position, trim = 0, False
    while (start := source.find("{{", position)) >= 0:
        action = _ACTION.match(source, start)
        if not action:
            raise TemplateError("a {{ or a string in it is not closed")
        text = source[position:start].lstrip() if trim else source[position:start]
        yield text.rstrip() if action[1] else text
        if not action[2].startswith("/*"):
            yield _TOKEN.findall(action[2])
        position, trim = action.end(), bool(action[3])
    yield source[position:].lstrip() if trim else source[position:]


def _block(pieces: Iterator[str | list[str]], depth: int) -> tuple[Expression, list[str]]:
    """Parses up to an `else`, an `end` or the end of the text, and returns that action too."""
    parts: list[str | Expression] = []
    closer: list[str] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(piece)
        elif piece[:1] in (["else"], ["end"]):
            closer = piece
            break
        elif piece[:1] == ["if"]:
            parts.append(_condition(piece[1:], pieces, depth + 1))
        else:
            parts.append(_pipeline(piece, 0))
    return lambda fields: "".join(p if isinstance(p, str) else _text(p(fields)) for p in parts), closer


def _nothing(_: Fields) -> Value:
    return ""


def _condition(tokens: list[str], pieces: Iterator[str | list[str]], depth: int) -> Expression:
    if depth > MAX_DEPTH:
        raise TemplateError(f"more than {MAX_DEPTH} levels of if")
    test = _pipeline(tokens, 0)
    then, closer = _block(pieces, depth)
    otherwise: Expression = _nothing
    if closer[:2] == ["else", "if"]:
        otherwise, closer = _condition(closer[2:], pieces, depth + 1), ["end"]
    elif closer == ["else"]:
        otherwise, closer = _block(pieces, depth)
    if closer != ["end"]:
        raise TemplateError("an {{if}} has no {{end}}")
    return lambda fields: then(fields) if test(fields) else otherwise(fields)


def parse(source: str) -> Expression:
    body, closer = _block(_pieces(source), 0)
    if closer:
        raise TemplateError(f"an {{{{{closer[0]}}}}} has no {{{{if}}}}")
    return body


def render(source: str, fields: Fields) -> str:
    return _text(parse(source)(fields))
