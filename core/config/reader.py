"""Reads YAML against a schema.

It walks YAML's nodes, not its values: the schema says what each scalar is, so `no` is false for a switch
and stays text in `env`, and every complaint has a line.
"""

import difflib
import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec import inspect
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from agentfactory.core.config import values
from agentfactory.core.harness import template
from agentfactory.core.harness.catalog import builtin_names
from agentfactory.core.harness.schema import Harness
from agentfactory.core.model.errors import SetupError
from agentfactory.core.text.durations import parse_duration

T = TypeVar("T")
_NO_BREAK_SPACE = re.compile(rb"(?m)(^ *|[:-])\xc2\xa0")
_RETYPE = "it has a no-break space, as pasted text often does; retype it as a plain one"


def _template(text: str) -> str:
    template.parse(text)
    return text


_PARSERS: dict[str, Callable[[str], object]] = {
    "duration": parse_duration,
    "regex": values.parse_regex,
    "template": _template,
    "socket": values.parse_socket,
    "url": values.parse_url,
    "size": values.parse_size,
    "variable": values.parse_variable,
    "file name": values.parse_file_name,
    "host name": values.parse_host_name,
}


def _is_empty(node: Node) -> bool:
    return str(node.tag).endswith(":null")


class _Reader:
    def __init__(self, path: str) -> None:
        self.path = path
        self.warnings: list[str] = []

    def where(self, node: Node, key: str) -> str:
        return f"{self.path}:{node.start_mark.line + 1}: {key or 'the file'}"

    def read(self, node: Node, kind: inspect.Type, key: str) -> Any:
        try:
            return self.convert(node, kind, key)
        except ValueError as error:
            raise SetupError(f"{self.where(node, key)}: {error}") from None

    def convert(self, node: Node, kind: inspect.Type, key: str) -> Any:
        match kind:
            case inspect.Metadata(extra_json_schema={"title": "harness"}):
                harness = self.convert(node, inspect.type_info(Harness), key)
                if not harness.get("command") and key.removeprefix("harnesses.") not in builtin_names():
                    raise ValueError("a harness that is not built in needs a command")
                return harness
            case inspect.Metadata(extra_json_schema={"title": title}):
                return _PARSERS[title](self.scalar(node))
            case inspect.UnionType(types=[inner, *_]):
                return self.convert(node, inner, key)
            case inspect.StructType():
                return self.struct(node, kind, key)
            case inspect.DictType(key_type=names, value_type=inner):
                return {
                    self.read(name, names, key): self.read(value, inner, f"{key}.{name.value}")
                    for name, value in self.entries(node, key)
                }
            case inspect.ListType(item_type=inner):
                items = node.value if isinstance(node, SequenceNode) else [node]
                return [self.read(item, inner, key) for item in items if not _is_empty(item)]
            case inspect.BoolType():
                return values.parse_bool(self.scalar(node))
            case inspect.IntType():
                return values.parse_count(self.scalar(node))
            case inspect.LiteralType(values=choices):
                if (word := self.scalar(node).lower()) in choices:
                    return word
                raise ValueError(f"{node.value!r} is not one of {', '.join(map(str, choices))}")
        return self.scalar(node)

    def scalar(self, node: Node) -> str:
        if not isinstance(node, ScalarNode):
            raise ValueError("expected one value; put it in quotes if it starts with { or [")
        if "\0" in node.value:
            raise ValueError("a value cannot hold a NUL character")
        return str(node.value)

    def entries(self, node: Node, key: str) -> list[tuple[Node, Node]]:
        if _is_empty(node):
            return []
        if not isinstance(node, MappingNode):
            raise ValueError("expected lines of `key: value`, with a space after each colon")
        merged: dict[str, tuple[Node, Node]] = {}
        own: dict[str, tuple[Node, Node]] = {}
        for name, value in node.value:
            if self.scalar(name) == "<<":
                for base in value.value if isinstance(value, SequenceNode) else [value]:
                    merged = {entry[0].value: entry for entry in self.entries(base, key)} | merged
            elif "\xa0" in name.value:
                raise SetupError(f"{self.where(name, name.value)}: {_RETYPE}")
            elif name.value in own:
                raise SetupError(f"{self.where(name, name.value)}: given twice; keep one")
            else:
                own[name.value] = (name, value)
        return list((merged | own).values())

    def struct(self, node: Node, kind: inspect.StructType, key: str) -> dict[str, Any]:
        fields = {field.name: field for field in kind.fields}
        body = {}
        for name, value in self.entries(node, key):
            inner = f"{key}.{name.value}".lstrip(".")
            if name.value not in fields:
                near = difflib.get_close_matches(name.value, fields, 1)
                hint = f"; did you mean {near[0]}?" if near else ""
                self.warnings.append(f"{self.where(name, inner)}: unknown key, ignored{hint}")
            elif not _is_empty(value):
                body[name.value] = self.read(value, fields[name.value].type, inner)
        if missing := [name for name, field in fields.items() if field.required and name not in body]:
            raise ValueError(f"needs {' and '.join(missing)}")
        return body


def _without_urls(message: str) -> str:
    """`notify.url` is a secret, and a slip can make it a key, or another key's value."""
    return re.sub(r"(?i)(https?://)\S*[^\s:']", r"\1…", message)


def read_settings(source: bytes, path: str, schema: type[T]) -> tuple[T, list[str]]:
    """The file's settings, and a warning for each unknown key."""
    try:
        settings, warnings = _read(source, path, schema)
    except SetupError as error:
        raise SetupError(_without_urls(str(error))) from None
    return settings, list(map(_without_urls, warnings))


def _read(source: bytes, path: str, schema: type[T]) -> tuple[T, list[str]]:
    reader = _Reader(path)
    try:
        yaml = YAML(typ="safe", pure=True)
        yaml.composer.warn_double_anchors = False
        root = yaml.compose(source)
        body = reader.read(root, inspect.type_info(schema), "") if root else {}
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = str(error.problem)
        if "'\\t'" in problem:
            problem = "a tab indents this line; use spaces"
        elif stray := _NO_BREAK_SPACE.search(source):
            line, problem = source.count(b"\n", 0, stray.start()) + 1, _RETYPE
        elif "'`'" in problem:
            problem = "remove the ``` lines that came with a paste"
        raise SetupError(f"{path}:{line}: not valid YAML: {problem}") from None
    except YAMLError as error:
        raise SetupError(
            f"{path}: not readable text ({str(error).splitlines()[0]}); save it as UTF-8"
        ) from None
    except RecursionError:
        raise SetupError(f"{path}: nested too deeply, or an anchor refers to itself") from None
    return msgspec.convert(body, schema), reader.warnings
