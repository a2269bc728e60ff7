"""The settings in force. A flag beats an `AF_*` variable, which beats the file, which beats the default."""

import contextlib
import os
import zlib
from collections.abc import Callable

import msgspec
from msgspec import Struct

from agentfactory.core.config.settings import Settings
from agentfactory.core.config.shared_disks import filesystem_of, own_folder
from agentfactory.core.config.values import parse_bool, parse_socket
from agentfactory.core.model.errors import SetupError, UsageError
from agentfactory.core.text.durations import parse_duration

MAX_CONFIG_BYTES = 1 << 20
_VARIABLES: dict[str, tuple[str, Callable[[str], object]]] = {
    "AF_SOCKET": ("socket", parse_socket),
    "AF_DATA_DIR": ("data_dir", str),
    "AF_TMUX": ("tmux", str),
    "AF_IDLE_THRESHOLD": ("idle_threshold", parse_duration),
    "AF_CLOSE_TIMEOUT": ("close_timeout", parse_duration),
    "AF_SEND_DELAY": ("send_delay", parse_duration),
    "AF_DETECT": ("detect", parse_bool),
    "AF_SIGNALS": ("enabled", parse_bool),
}


def _folder(variable: str, default: str) -> str:
    return os.path.join(os.environ.get(variable) or os.path.expanduser(default), "agentfactory")


def config_path() -> str:
    usual = os.path.join(_folder("XDG_CONFIG_HOME", "~/.config"), "config.yaml")
    return os.path.abspath(os.environ.get("AF_CONFIG") or usual)


class _Parsed(Struct):
    key: str
    settings: Settings
    warnings: list[str]


def _own_stamp() -> int:
    """Changes when an upgrade changes how the file is read."""
    here = os.path.dirname(__file__)
    sources = ("settings.py", "reader.py", "values.py", "../harness/schema.py")
    return sum(os.stat(f"{here}/{name}").st_mtime_ns for name in sources)


def _read_config(path: str) -> _Parsed:
    """The YAML library costs more than the rest of a short command, so the result is cached."""
    try:
        with open(path, "rb") as file:
            source = file.read(MAX_CONFIG_BYTES + 1)
    except FileNotFoundError:
        return _Parsed("", Settings(), [])
    except OSError as error:
        raise SetupError(f"cannot read {path}: {error.strerror}; fix or remove it") from None
    if len(source) > MAX_CONFIG_BYTES:
        raise SetupError(f"{path} is larger than 1 MiB; shorten it")
    key = f"{path} {_own_stamp()} {len(source)} {zlib.crc32(source)} {zlib.adler32(source)}"
    cache = os.path.join(_folder("XDG_CACHE_HOME", "~/.cache"), "config.json")
    if os.environ.get("AF_CONFIG"):
        cache = f"{path}.cache"
    with contextlib.suppress(OSError, msgspec.MsgspecError), open(cache, "rb") as file:
        if (cached := msgspec.json.decode(file.read(), type=_Parsed)).key == key:
            return cached

    from agentfactory.core.config.reader import read_settings

    parsed = _Parsed(key, *read_settings(source, path, Settings))
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(cache), 0o700, exist_ok=True)
        draft = f"{cache}.{os.getpid()}"
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as out:
            out.write(msgspec.json.encode(parsed))
        os.replace(draft, cache)
    return parsed


def load_settings(
    *, socket: str | None = None, data_dir: str | None = None, skip_bad: bool = False
) -> tuple[Settings, list[str]]:
    """The settings in force, and warnings about the config file. `skip_bad` passes over a bad file or variable."""
    try:
        parsed = _read_config(config_path())
    except SetupError:
        if not skip_bad:
            raise
        parsed = _Parsed("", Settings(), [])
    settings = parsed.settings
    if settings.data_dir and not settings.data_dir.startswith("~"):
        # Relative to the file, or each folder that af is run in would have its own fleet.
        settings.data_dir = os.path.join(os.path.dirname(config_path()), settings.data_dir)
    for variable, (key, parse) in _VARIABLES.items():
        if text := os.environ.get(variable):
            try:
                setattr(settings.signals if key == "enabled" else settings, key, parse(text))
            except ValueError as error:
                if not skip_bad:
                    raise SetupError(f"{variable}: {error}") from None
    try:
        settings.socket = parse_socket(socket or settings.socket)
    except ValueError as error:
        raise UsageError(f"--socket: {error}") from None
    settings.data_dir = os.path.abspath(
        os.path.expanduser(data_dir or settings.data_dir or Settings().data_dir)
    )
    settings.data_dir = own_folder(settings.data_dir, filesystem_of(settings.data_dir), os.uname().nodename)
    settings.tmux = os.path.expanduser(settings.tmux or "tmux")
    return settings, parsed.warnings
