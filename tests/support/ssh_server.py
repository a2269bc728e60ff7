"""Serves one SSH connection on its stdin, where there is no sshd. The argument is a `Remote`'s folder."""

import asyncio
import contextlib
import fcntl
import os
import socket
import struct
import subprocess
import sys
import termios
import threading
from pathlib import Path

import asyncssh

ROOT = Path(sys.argv[1])
CODE = "", "", "", [("Code:", False)]


class Server(asyncssh.SSHServer):
    def auth_completed(self):
        with open(ROOT / "log", "a") as log:
            log.write("Accepted publickey\n")

    def kbdint_auth_supported(self):
        return (ROOT / "second_factor").exists()

    def get_kbdint_challenge(self, *_):
        with open(ROOT / "log", "a") as log:
            log.write("Challenge\n")
        notice = (ROOT / "second_factor").read_text()
        return ("", notice, "", []) if notice else CODE

    def validate_kbdint_response(self, username, responses):
        return responses == ["123456"] if responses else CODE

    def connection_requested(self, *_):
        return True

    def session_requested(self):
        return Session()


class Session(asyncssh.SSHServerSession):
    def connection_made(self, channel):
        self.channel, self.terminal, self.loop = channel, False, asyncio.get_running_loop()

    def pty_requested(self, *_):
        self.terminal = True
        return True

    def exec_requested(self, command):
        env = {"SSH_ORIGINAL_COMMAND": command, "PATH": os.defpath, **self.channel.get_environment()}
        if self.terminal:
            self.ours, theirs = os.openpty()
            self.terminal_size_changed(*self.channel.get_terminal_size())
            env["TERM"] = self.channel.get_terminal_type()
        else:
            self.ours, theirs = (end.detach() for end in socket.socketpair())
        self.process = subprocess.Popen(
            ["/bin/sh", ROOT / "enter"],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs if self.terminal else subprocess.DEVNULL,
            env=env,
            preexec_fn=(lambda: os.login_tty(0)) if self.terminal else os.setsid,
        )
        os.close(theirs)
        return True

    def session_started(self):
        threading.Thread(target=self.pass_output, daemon=True).start()

    def pass_output(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.ours, 65536):
                self.loop.call_soon_threadsafe(self.write, data)
        self.loop.call_soon_threadsafe(self.channel.exit, self.process.wait() & 255)

    def write(self, data):
        with contextlib.suppress(OSError):
            self.channel.write(data)

    def data_received(self, data, datatype):
        with contextlib.suppress(OSError):
            while data:
                data = data[os.write(self.ours, data) :]

    def eof_received(self):
        with contextlib.suppress(OSError), socket.socket(fileno=os.dup(self.ours)) as end:
            end.shutdown(socket.SHUT_WR)
        return True

    def connection_lost(self, error):
        if not self.terminal:
            self.eof_received()

    def terminal_size_changed(self, width, height, *_):
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", height, width, 0, 0))


async def serve():
    with contextlib.suppress(asyncssh.Error, OSError):
        connection = await asyncssh.run_server(
            socket.socket(fileno=0),
            server_factory=Server,
            server_host_keys=[ROOT / "host_key"],
            authorized_client_keys=None
            if (ROOT / "second_factor").exists()
            else str(ROOT / "authorized_keys"),
            encoding=None,
            line_editor=False,
        )
        await connection.wait_closed()


asyncio.run(serve())
