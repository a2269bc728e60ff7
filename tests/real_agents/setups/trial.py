"""One agent on one set-up: a round of work, with the scene that is particular to the set-up."""

import os
import shlex
import struct
import time
import zlib
from contextlib import asynccontextmanager

import anyio

from agentfactory.core.input import answers, delivery, interrupts
from agentfactory.core.model.errors import AfError
from agentfactory.core.monitor import overview
from agentfactory.core.sessions import recovery, termination
from agentfactory.core.turns import delegation
from tests.real_agents.observer import WORKING, Observer
from tests.real_agents.scenes import Stage
from tests.real_agents.setups.setup import FORBIDDEN
from tests.support.rig import until

COLOURS = {"light": "fg=#101010,bg=#ffffff", "dark": "fg=#dddddd,bg=#101010", "none": "default"}
_NAME = "tried"
_AT_REST = ("idle", "turn-ended")


def _noise(side):
    """A PNG that does not compress, as large as a screenshot."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + os.urandom(side * 3) for _ in range(side))
    head = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", head)
        + chunk(b"IDAT", zlib.compress(rows, 1))
        + chunk(b"IEND", b"")
    )


class Trial(Stage):
    def __init__(self, lab, engine, listener, harness, name, setup):
        super().__init__(lab, engine, listener, harness)
        self.name, self.setup = name, setup
        self.terminal = None
        self.recordings = {}

    def _command(self):
        """What a person would type."""
        variables = self.setup.prepare(self.lab) or {}
        program, args = self.engine.catalog.binary(self.harness), [*self.cues.args, *self.setup.args]
        command = shlex.join(["af", "--name", _NAME, program, *args])
        if self.name == "wrapper script":
            wrapper = self.lab.root / "wrapper"
            wrapper.write_text(f'#!/bin/sh\necho >>{self.lab.root}/wrapped\n{program} "$@"\n')
            wrapper.chmod(0o755)
            words = [
                "af",
                "open",
                "--harness",
                self.harness,
                "--name",
                _NAME,
                "--cmd",
                str(wrapper),
                "--",
                *args,
            ]
            command = f"{shlex.join(words)} && af attach {_NAME}"
        return f"read -r _; {shlex.join(['env', *map('='.join, variables.items())])} {command}"

    @asynccontextmanager
    async def attached(self, colours):
        self.terminal = self.lab.terminal(self._command(), size=(120, 36))
        self.terminal.tmux("set", "-g", "window-style", COLOURS[colours])
        self.terminal.press("Enter")
        self.id = (await until(lambda: overview.status(self.engine)))[0].id
        self.observer = Observer(self.lab, self.listener.local, self.id)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self.observer.listen)
            tasks.start_soon(self.observer.film)
            yield
            tasks.cancel_scope.cancel()
        self.wrong += self.observer.wrong

    def record(self, name):
        target = f"=af-{self.id}:"
        screen = self.lab.tmux("capture-pane", "-p", "-e", "-t", target)
        self.recordings[name] = screen, self.lab.tmux("display", "-p", "-t", target, "#{pane_title}")

    async def turn(self, prompt, reply, row):
        """Asks, and checks the result and that the model got the prompt once."""
        before, since = len(self.lab.prompts()), time.time()
        if self.setup.needs_result_file:
            await self.ask(prompt)
        else:
            result = (await delegation.ask(self.engine, self.id, prompt, timeout=30)).result
            assert reply in result, f"the result was {result!r}"
        first_line = prompt.partition("\n")[0]
        assert sum(first_line in each for each in self.lab.prompts()[before:]) == 1, "it did not arrive once"
        self.rows[row] = await self.reaches("turn-ended", reply, since)

    async def ready(self):
        if self.setup.start_up:
            text, option = self.setup.start_up
            await self.reaches("trust", text)
            await answers.answer(self.engine, self.id, option)
            await until(lambda: self.observer.said[-1].state == "idle")
            self.observer.skip()
        else:
            self.rows["ready"] = await self.reaches("idle", self.setup.ready or self.cues.ready)
        self.record("ready")

    async def result(self):
        await self.turn("SILENT 1", "Finished thinking.", "result")
        self.record("done")

    async def approval(self):
        if self.cues.permission:
            await self._permission("touch approved")
            self.record("permission")
            await answers.answer(self.engine, self.id, "yes")
            self.rows["approved"] = await self.reaches("turn-ended", "The tool call is over.")
            assert (self.lab.work / "approved").exists(), "the command did not run"

    async def interrupt(self):
        self.rows["working"] = await self.observer.expect(WORKING, await self.ask("SLOW 20"))
        await anyio.sleep(1)  # not until a word shows, since on some set-ups the reply shows only at its end
        self.record("working")
        assert await interrupts.interrupt(self.engine, self.id), "it had no turn to interrupt"
        pressed = self.engine.local.records[self.id].state.input.interrupted_at
        self.rows["interrupt"] = await self.observer.expect("turn-ended", pressed)

    async def resume(self):
        closed = await termination.close(self.engine, self.id)
        assert closed.session.exit_code == 0, f"it ended as {closed.session.label}"
        since = time.time()
        await recovery.resume(self.engine, self.id)
        await self.observer.shown("The tool call is over." if self.cues.permission else "SLOW 20", since)
        await until(lambda: self.observer.said[-1].at > since and self.observer.said[-1].state in _AT_REST)
        self.observer.skip()
        await self.turn("ASK", "Which one do you prefer?", "result after a resume")
        if self.name == "wrapper script":
            assert (self.lab.root / "wrapped").read_text() == "\n\n", "the wrapper did not run both times"

    # The scenes of single set-ups.

    async def normal_mode(self):
        """A person has left the editor in vim's normal mode, where letters are commands."""
        self.terminal.press(*self.setup.keys)
        await anyio.sleep(0.6)
        self.record("done-normal-mode")
        await self.turn("SLOW 1 dd", "Finished streaming.", "from normal mode")

    async def sent_back_to_work(self):
        (self.lab.root / "armed").touch()
        since = time.time()
        result = (await delegation.ask(self.engine, self.id, "SAY A first draft", timeout=30)).result
        assert time.time() - since > 2 and "first draft" not in result, f"the result was {result!r}"
        cue = self._requests()[-1]["t"]
        self.rows["sent back to work"] = await self.observer.expect("turn-ended", cue)

    async def refused_prompt(self):
        for give in (delegation.ask, delivery.send):
            try:
                with anyio.fail_after(30):
                    await give(self.engine, self.id, f"SAY {FORBIDDEN}")
            except AfError as error:
                assert "refused" in str(error), f"it said: {error}"
            else:
                raise AssertionError(f"{give.__name__} did not say that the prompt was refused")
            if self.setup.keys:  # the agent asks what to do with the prompt
                await until(lambda: self.listener.local.records[self.id].state.question)
                self.terminal.press(*self.setup.keys)
                await until(lambda: not self.listener.local.records[self.id].state.question)
        await until(lambda: self.observer.said[-1].state in ("error", *(_AT_REST if self.setup.keys else ())))
        self.observer.skip()

    async def scrolled(self):
        await delegation.ask(self.engine, self.id, "SAY " + "".join(rf"row{row}\n\n" for row in range(60)))
        await self.observer.shown("row59")
        await anyio.sleep(0.5)
        self.observer.skip()
        self.terminal.press(*self.setup.keys)
        await anyio.sleep(0.5)
        self.record("done-scrolled")
        if not self.cues.permission:
            return await self.turn("SLOW 1", "Finished streaming.", "from a scrolled view")
        await self.ask("RUN touch scrolled")
        await until(lambda: self.observer.said[-1].state == "permission")
        await self.observer.expect("permission", self.observer.said[-1].at)
        self.terminal.press(*self.setup.keys)
        await anyio.sleep(2)
        assert self.observer.said[-1].state == "permission", "the dialog no longer counts"
        await answers.answer(self.engine, self.id, "no")
        self.rows["scrolled dialog"] = await self.observer.expect("turn-ended", await self._last_key())
        return None

    async def suspending(self):
        self.terminal.press("C-z")
        await anyio.sleep(1)
        await self.turn("SLOW 1", "Finished streaming.", "after Ctrl+Z")

    async def image(self):
        (path := self.lab.work / "shot.png").write_bytes(_noise(1200))
        for place, prompt in {"last": f"Look at this\n{path}", "first": f"{path}\nLook again"}.items():
            before = len(self._requests())
            await delegation.ask(self.engine, self.id, prompt, timeout=30)
            assert len(requests := self._requests()[before:]) == 1, f"with the image {place}: {requests}"
            assert "Look" in str(requests[0]["texts"]), "the words were lost"
            await anyio.sleep(1.5)
            assert not self.listener.local.records[self.id].state.draft, f"the image {place} was left behind"
        self.observer.skip()

    async def new_conversation(self):
        """The keys are a command such as /clear, after which the agent writes to another file."""
        await delivery.send(self.engine, self.id, *self.setup.keys)
        await anyio.sleep(2)
        self.observer.skip()
        await self.turn("SLOW 1", "Finished streaming.", "in a new conversation")
