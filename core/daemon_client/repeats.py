"""Lets the background process answer a command that it has the answer to, before af has loaded anything.

Loading is most of a short command's time. So a run that only listed sessions leaves a note of which process
and which settings its command line meant. The next run with the same line and environment asks that process.
"""

import marshal
import os

from agentfactory.core.daemon_client.address import (
    HEADER,
    checksum,
    file_stamp,
    installation,
    is_private,
    private_folder,
)

SUFFIX = ".run"
_PATIENCE = 1.0
_VARIABLES = ("AF_", "HOME", "XDG_CONFIG_HOME")


def _key(words: list[str]) -> tuple[object, ...]:
    variables = {name: value for name, value in os.environ.items() if name.startswith(_VARIABLES)}
    paths = [variables.get(name, "/") for name in ("AF_DATA_DIR", "AF_CONFIG", "XDG_CONFIG_HOME")]
    depends_on_folder = not all(map(os.path.isabs, paths)) or any(word.startswith("--d") for word in words)
    return installation(), words, sorted(variables.items()), os.getcwd() if depends_on_folder else ""


def remember(words: list[str], socket: str, digest: str, config: str, config_stamp: tuple[int, ...]) -> None:
    try:
        key = _key(words)
        if is_private(private_folder()):
            with open(f"{private_folder()}/{checksum(key)}{SUFFIX}", "wb") as file:
                marshal.dump((key, socket, digest, config, config_stamp), file)  # type: ignore[arg-type]
    except OSError:
        pass


def _exchange(path: str, request: tuple[object, ...]) -> tuple[bytes, bytes] | None:
    import _socket  # `socket` itself takes several milliseconds to load

    connection, data = _socket.socket(_socket.AF_UNIX), bytearray()
    try:
        connection.settimeout(_PATIENCE)
        connection.connect(path)
        body = marshal.dumps(request)  # type: ignore[arg-type]
        connection.sendall(len(body).to_bytes(HEADER) + body)
        # The first message says that it is alive. A second like it means that the answer is not at hand.
        for _ in range(2):
            while len(data) < HEADER or len(data) < (end := HEADER + int.from_bytes(data[:HEADER])):
                if not (more := connection.recv(1 << 20)):
                    return None
                data += more
            message, data = marshal.loads(data[HEADER:end]), data[end:]
    finally:
        connection.close()
    return message[1] if message[0] == "result" else None


def ask(words: list[str], colour: bool, width: int | None) -> tuple[bytes, bytes] | None:
    """The command's output and warnings, or None if it has to be run in the usual way."""
    try:
        key = _key(words)
        with open(f"{private_folder()}/{checksum(key)}{SUFFIX}", "rb") as file:
            if not is_private(private_folder()):
                return None
            noted, socket, digest, config, config_stamp = marshal.load(file)
        if noted != key or file_stamp(config) != config_stamp:
            return None
        return _exchange(socket, ("command", digest, words, colour, width))
    except (OSError, EOFError, ValueError, TypeError):
        return None
