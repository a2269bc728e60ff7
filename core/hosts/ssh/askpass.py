"""Brings the questions of an `ssh`, which has no terminal, to the person who wants the login."""

import asyncio
import contextlib
import json
import os
import re
import shlex
import sys

from agentfactory.core.hosts.ssh.dialogue import Dialogue
from agentfactory.core.hosts.ssh.known_keys import is_yes, trust_question, unconfirmed
from agentfactory.core.text.display import one_line

_CLIENT = os.path.join(os.path.dirname(__file__), "askpass_client.py")
_PASSPHRASE = re.compile(r"Enter passphrase for key '(.*)': ?")
_NEW_HOST = re.compile(r"The authenticity of host '(\S+).*?(\S+) key fingerprint is:? (\S+?)\.?\n", re.DOTALL)


class Askpass:
    def __init__(self, dialogue: Dialogue, folder: str, version: tuple[int, ...]) -> None:
        """`version` is that of the user's ssh."""
        self._dialogue = dialogue
        self._program, self._socket = f"{folder}/askpass", f"{folder}/questions"
        self._version = version
        self._tried: set[str] = set()
        self._answering: set[asyncio.Task[None]] = set()
        self._server: asyncio.Server | None = None

    async def start(self) -> dict[str, str]:
        """Returns the environment for a program that may ask."""
        with open(self._program, "w", opener=lambda name, flags: os.open(name, flags, 0o700)) as file:
            file.write(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-IS", _CLIENT, self._socket])} "$@"\n')
        self._server = await asyncio.start_unix_server(self._accept, self._socket)
        # Before SSH_ASKPASS_REQUIRE, ssh used an askpass only where there was a display.
        display = {"DISPLAY": "none"} if (0,) < self._version < (8, 4) else {}
        routed = {"SSH_ASKPASS": self._program, "SSH_ASKPASS_REQUIRE": "force"}
        return {**display, **self._dialogue.environment, **routed}

    def close(self) -> None:
        if self._server:
            self._server.close()
        for task in self._answering:
            task.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._answering.add(asyncio.create_task(self._serve(reader, writer)))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, ValueError):
            answer = await self._answer(*json.loads(await reader.readline()))
            if answer is not None:
                writer.write(answer.encode(errors="replace") + b"\n")

    async def _answer(self, question: str, hint: str) -> str | None:
        dialogue = self._dialogue
        if hint == "none":  # a notice, such as to touch a key
            dialogue.tell(question)
            dialogue.await_person()
            return ""
        if key := _PASSPHRASE.fullmatch(question):
            return await self._passphrase(question, key[1])
        if host := _NEW_HOST.match(question):
            answer = await self._ask(question, trust_question(*host.groups()), secret=False)
            if is_yes(answer) or answer == host[3]:
                return "yes"
            dialogue.memory.declined |= answer is not None
            dialogue.unasked = unconfirmed(host[1], host[3])
            return "no"
        answer = await dialogue.ask(question, secret=not hint and "(yes/no" not in question, hint=hint)
        if answer is None:
            dialogue.has_stopped_ssh = True
            dialogue.unasked = f'it asks "{one_line(question)}"; use af in a terminal, or set up a key'
        return answer

    async def _ask(self, as_ssh: str, as_af: str, *, secret: bool) -> str | None:
        """The user's own askpass may go by ssh's wording, as one that looks in a wallet does."""
        return await self._dialogue.ask(as_ssh if self._dialogue.askpass else as_af, secret=secret)

    async def _passphrase(self, question: str, path: str) -> str:
        """An empty one makes ssh go on to its next key."""
        known, is_first = self._dialogue.memory.passphrases, path not in self._tried
        self._tried.add(path)
        # An older ssh does not mark a host's questions as the host's, so one could pass for this.
        if is_first and path in known and self._version >= (8, 5):
            return known[path]
        known.pop(path, None)
        if answer := await self._ask(question, f"Passphrase for {path}:", secret=True):
            known[path] = answer
        else:
            self._dialogue.lacks_passphrase(path)
        return answer or ""
