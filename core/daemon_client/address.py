"""Where a fleet's background process is found. It imports next to nothing, because every command loads it."""

import os
import stat
import zlib

HEADER = 4  # a message is its length in this many bytes, then a tuple in `marshal`'s form


def private_folder() -> str:
    """Beside tmux's sockets, because a socket's path must be short, and the data folder may be on a network disk."""
    parent = os.environ.get("TMUX_TMPDIR", "")
    return os.path.join(os.path.abspath(parent) if os.path.isdir(parent) else "/tmp", f"af-{os.getuid()}")


def is_private(folder: str) -> bool:
    found = os.lstat(folder)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077


def checksum(*values: object) -> str:
    return f"{zlib.crc32(ascii(values).encode()):08x}"


def file_stamp(path: str) -> tuple[int, ...]:
    """Changes whenever the file does."""
    try:
        found = os.stat(path)
    except OSError:
        return ()
    return found.st_mtime_ns, found.st_size, found.st_ino


def installation() -> str:
    """Tells one installed af from another. A later one sorts after an earlier one."""
    return f"{int(os.stat(__file__).st_mtime):08x}{checksum(__file__)[:3]}"


class Address:
    """Each installation has a process of its own, so the two ends of a socket are always the same program."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.socket = f"{path}.sock"
        self.lock = f"{path}.pid"  # locked while the process runs

    @classmethod
    def of(cls, data_dir: str, socket: str, config: str) -> "Address":
        return cls(f"{private_folder()}/{checksum(data_dir, socket, config)}-{installation()}")

    def of_all_installations(self) -> list["Address"]:
        folder, name = os.path.split(self.path)
        names = os.listdir(folder) if os.path.isdir(folder) and is_private(folder) else []
        fleet = name.partition("-")[0]
        return [
            Address(f"{folder}/{each[:-4]}")
            for each in names
            if each.startswith(fleet) and each.endswith(".pid")
        ]
