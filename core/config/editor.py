"""Changes to `hosts:` in the config file. The lines that are not about that host stay as they are."""

import contextlib
import fcntl
import io
import json
import os
import re
import stat
from collections.abc import Callable
from typing import Any

import msgspec
from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from agentfactory.core.config.loader import config_path
from agentfactory.core.config.reader import read_settings
from agentfactory.core.config.settings import HostSettings, Settings
from agentfactory.core.model.errors import SetupError

Hosts = dict[str, HostSettings]


def _scalar(text: str) -> str:
    plain = re.fullmatch(r"[A-Za-z/][\w@./-]*|~/[\w@./-]+", text, re.ASCII) and text.lower() != "null"
    return text if plain else json.dumps(text, ensure_ascii=False)


def _entry(mapping: Node | None, key: str) -> tuple[Node, Node] | None:
    pairs = mapping.value if isinstance(mapping, MappingNode) else []
    return next((pair for pair in pairs if pair[0].value == key), None)


def _end(lines: list[str], key: Node) -> int:
    """The line after the last that belongs to this key."""
    end: int = key.start_mark.line + 1
    for number, line in enumerate(lines[end:], end):
        depth = len(line) - len(line.lstrip(" "))
        if line.strip() and not line.lstrip().startswith("#"):
            if depth <= key.start_mark.column:
                break
            end = number + 1
    return end


def _by_lines(text: str, name: str, fields: dict[str, str] | None) -> str:
    """Edits a `hosts:` section that has the usual layout, with one key on each line."""
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []
    hosts = _entry(YAML(typ="safe", pure=True).compose(text), "hosts")
    if fields is None:
        if entry := _entry(hosts and hosts[1], name):
            start, end = entry[0].start_mark.line, _end(lines, entry[0])
            lines[start:end] = [line for line in lines[start:end] if line.lstrip().startswith("#")]
        return "".join(lines)
    others = hosts[1].value if hosts and isinstance(hosts[1], MappingNode) else []
    indent = " " * (others[0][0].start_mark.column if others else 2)
    new = [
        f"{indent}{_scalar(name)}:\n",
        *(f"{indent * 2}{key}: {_scalar(value)}\n" for key, value in fields.items()),
    ]
    if not hosts:
        return "".join([*lines, "hosts:\n", *new])
    end = _end(lines, hosts[0])
    return "".join([*lines[:end], *new, *lines[end:]])


def _by_tree(text: str, name: str, fields: dict[str, str] | None) -> str:
    """Edits any other layout, such as `hosts: {}`. Comments stay, but the spacing may change."""
    yaml, out = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    tree: Any = yaml.load(text) or {}
    # The YAML library leaves some values unquoted that it cannot read back, so the quoting is not left to it.
    quoted = {key: DoubleQuotedScalarString(value) for key, value in (fields or {}).items()}
    if fields is None:
        tree["hosts"].pop(name, None)
    elif tree.get("hosts"):
        tree["hosts"][name] = quoted
    else:
        tree["hosts"] = {name: quoted}
    yaml.dump(tree, out)
    return out.getvalue()


def edited(text: str, path: str, name: str, fields: dict[str, str] | None) -> tuple[str, Hosts]:
    """The text with that host added, or with `None` removed. It is read back, and must mean just that."""
    wanted, _ = read_settings(text.encode(), path, Settings)
    wanted.hosts.pop(name, None)
    if fields is not None:
        wanted.hosts[name] = msgspec.convert(fields, HostSettings)
    for edit in (_by_lines, _by_tree):
        with contextlib.suppress(SetupError):
            result = edit(text, name, fields)
            if read_settings(result.encode(), path, Settings)[0] == wanted:
                return result, wanted.hosts
    raise SetupError(f"cannot change hosts.{name} in {path} without changing something else; edit the file")


def edit_host(name: str, fields: dict[str, str] | None, check: Callable[[Hosts], None]) -> Hosts:
    """Returns the hosts afterwards. `check` sees those before, and may raise; no other af edits in between."""
    path = os.path.realpath(config_path())  # it is often a link into a repository of dotfiles
    try:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        with contextlib.ExitStack() as stack:
            folder = os.open(os.path.dirname(path), os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX)
            text, mode = "", 0o600
            with (
                contextlib.suppress(FileNotFoundError),
                open(path, "r+", encoding="utf-8", newline="") as file,
            ):
                text, mode = file.read(), stat.S_IMODE(os.fstat(file.fileno()).st_mode)
            check(read_settings(text.encode(), path, Settings)[0].hosts)
            text, hosts = edited(text, path, name, fields)
            with open(f"{path}.new", "w", encoding="utf-8", newline="") as file:
                os.fchmod(file.fileno(), mode)
                file.write(text)
            os.replace(f"{path}.new", path)
    except OSError as error:
        raise SetupError(
            f"cannot write {path}: {error.strerror}; fix that, or edit hosts: there yourself"
        ) from None
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8; save it as that") from None
    return hosts
