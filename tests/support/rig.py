"""The engine on one host, as the behaviour tests use it."""

import inspect
import json
import os
import time

import anyio

from agentfactory.app.demo.harness import NAME
from agentfactory.core.logs import screens
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import creation
from tests.support.sandbox import PATIENCE


async def until(condition, timeout=PATIENCE):
    """Waits for a condition, plain or async, to be true, and returns its value."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, f"never came true: {condition.__code__}"
        await anyio.sleep(0.02)


class Rig:
    def __init__(self, sandbox, engine, host, remote=None):
        self.sandbox = sandbox
        self.engine = engine
        self.host = host
        self.remote = remote  # None on the local host
        self.work = sandbox.work
        self.home = (remote or sandbox).home
        self.data = (remote or sandbox).data

    @property
    def host_sessions(self):
        return self.engine.on_host(self.host)

    def tmux(self, *words):
        return self.sandbox.tmux(*words, socket=self.host_sessions.host.socket)

    async def open(self, cmd=None, **options):
        return await creation.open(
            self.engine, cmd=cmd, **{"host": self.host, "work_dir": str(self.work)} | options
        )

    async def standin(self, *args, **options):
        """A stand-in agent. `received(session)` has what reached it."""
        record = self.sandbox.root / f"record-{os.urandom(4).hex()}"
        record.touch()
        return await self.open(harness=NAME, args=["--record", str(record), *args], **options)

    def received(self, session, key="prompt"):
        path = self.host_sessions.records[session.id].recipe.spec.args[1]
        with open(path) as file:
            return [entry[key] for line in file if line.endswith("\n") and key in (entry := json.loads(line))]

    async def now(self, session):
        return await overview.session(self.engine, session.id)

    async def becomes(self, session, status, reason=None):
        """Waits for the session to have this status."""

        async def matches():
            found = await self.now(session)
            return found if found.status == status and reason in (None, found.reason) else None

        try:
            return await until(matches)
        except AssertionError:
            screen = await screens.peek(self.engine, session.id)
            raise AssertionError(
                f"never {status}: {self.host_sessions.records[session.id].state}\n{screen}"
            ) from None

    async def shows(self, session, text):
        """Waits for text on the session's screen, and returns the screen."""

        async def screen():
            found = await screens.peek(self.engine, session.id)
            return found if text in found else None

        try:
            return await until(screen)
        except AssertionError:
            raise AssertionError(
                f"{text!r} never appeared on:\n{await screens.peek(self.engine, session.id)}"
            ) from None
