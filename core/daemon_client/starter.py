"""Starts the background process, unless it is running."""

import contextlib
import fcntl
import os
import socket
import subprocess
import sys

from agentfactory.core.config.loader import config_path
from agentfactory.core.config.settings import Settings
from agentfactory.core.daemon_client.address import Address, is_private
from agentfactory.core.model.errors import SetupError
from agentfactory.core.store.locks import lock_file, try_lock

_LARGEST_LOG = 1 << 20
_BACKLOG = 128


def address_of(settings: Settings) -> Address:
    return Address.of(settings.data_dir, settings.socket, config_path())


def log_path(settings: Settings) -> str:
    return f"{settings.data_dir}/background/{settings.socket}.log"


def require_private(address: Address) -> None:
    """Whoever can reach the socket can use the user's logins, and whoever can replace it sees their passwords."""
    folder = os.path.dirname(address.path)
    try:
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder, 0o700)
        if not is_private(folder):
            raise SetupError(
                f"{folder} is not a folder of yours alone; remove it, or set TMUX_TMPDIR to another place"
            )
    except OSError as error:
        raise SetupError(
            f"cannot make {folder}: {error.strerror}; set TMUX_TMPDIR to another place"
        ) from None


def running_pid(address: Address) -> int | None:
    """0 while the process is starting."""
    with contextlib.suppress(OSError), open(address.lock, "rb") as file:
        if not try_lock(file.fileno(), fcntl.LOCK_SH):
            return int(file.read() or 0)
    return None


def abandon(address: Address) -> None:
    """Makes room for another in place of a process that does not answer. If that one wakes, it sees this and exits."""
    for path in (address.socket, address.lock):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)


def _open_log(settings: Settings) -> int:
    path = log_path(settings)
    try:
        for folder in (settings.data_dir, os.path.dirname(path)):
            os.makedirs(folder, 0o700, exist_ok=True)
        if os.path.exists(path) and os.path.getsize(path) > _LARGEST_LOG:
            os.replace(path, f"{path}.old")
        return os.open(path, os.O_CREAT | os.O_WRONLY | os.O_APPEND, 0o600)
    except OSError:
        return os.open(os.devnull, os.O_WRONLY)  # a full disk must not cut the user off from their hosts


def start(settings: Settings, address: Address) -> None:
    """The process inherits the lock and the socket, so a caller can connect at once."""
    require_private(address)
    with lock_file(address.lock) as lock, socket.socket(socket.AF_UNIX) as listener:
        if not try_lock(lock):
            return
        try:
            os.ftruncate(lock, 0)
            with contextlib.suppress(FileNotFoundError):
                os.unlink(address.socket)
            listener.bind(address.socket)
            listener.listen(_BACKLOG)
        except OSError as error:
            raise SetupError(
                f"cannot listen on {address.socket}: {error}; set TMUX_TMPDIR to another place"
            ) from None
        program = [sys.executable, "-P", "-m", "agentfactory.app.daemon"]
        # Outside the caller's family and without its session's id, it survives `af kill` of the caller.
        environment = {name: value for name, value in os.environ.items() if name != "AF_SESSION_ID"}
        with open(_open_log(settings), "wb") as log:
            subprocess.run(
                [
                    "/bin/sh",
                    "-c",
                    'exec 3<&0; "$@" <&3 3<&- &',
                    "sh",
                    *program,
                    address.path,
                    settings.data_dir,
                    settings.socket,
                ],
                stdin=listener.fileno(),
                stdout=lock,
                stderr=log,
                cwd="/",
                env=environment | ({"AF_CONFIG": config_path()} if environment.get("AF_CONFIG") else {}),
                start_new_session=True,
            )
