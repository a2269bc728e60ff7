"""What each real agent is put through. A scene notes its rows, or raises."""

import json
import re
import time
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

import anyio

from agentfactory.core.input import answers, delivery, interrupts, keys
from agentfactory.core.model.errors import AfError
from agentfactory.core.monitor import overview, waits
from agentfactory.core.sessions import creation, recovery, termination
from agentfactory.core.text.display import escape_controls
from tests.real_agents.observer import WORKING, Observer
from tests.real_agents.prompts import varied
from tests.support.rig import until

_RACES = 20


class Cues(NamedTuple):
    """Text on an agent's screen that marks a state. The harness's own rules play no part in the timing."""

    ready: str
    permission: str = ""
    question: str = ""
    trust: str = ""
    args: tuple[str, ...] = ()
    keys_for_questions: tuple[str, ...] = ()


CUES = {
    "claude-code": Cues(
        "manual mode on", "1. Yes", "2. Postgres", "I trust this folder", ("--permission-mode", "manual")
    ),
    "codex": Cues("mock-model default", "1. Yes", "2. Postgres", "1. Trust", keys_for_questions=("BTab",)),
    "opencode": Cues("Ask anything", "Allow once", "2. Postgres"),
    "gemini": Cues("Type your message", "1. Allow once", "2.  Postgres", "1. Trust folder"),
    "pi": Cues("mock-model", trust="Trust"),
    "grok": Cues("mock-model", "Yes, proceed", "Postgres"),
    "copilot": Cues("/ commands", "1. Yes", "Postgres", "1. Yes"),
    "qwen": Cues(
        "Type your message", "› 1. ", "2. Postgres", "1. Trust folder", ("--approval-mode", "default")
    ),
}


def _words(text):
    """Less what agents do to white space, and the marks that keep a prompt from being a command."""
    return re.sub(r"\A(?:\u200b|\\(?=/))|(?<=\A(?:exit|quit))\.\Z", "", text).split()


class Stage:
    def __init__(self, lab, engine, listener, harness):
        self.lab, self.engine, self.listener, self.harness = lab, engine, listener, harness
        self.cues = CUES[harness]
        self.rows = {}  # seconds, or text
        self.wrong = []
        self.id = self.observer = None

    @asynccontextmanager
    async def session(self, folder):
        opened = await creation.open(
            self.engine, harness=self.harness, work_dir=str(folder), args=list(self.cues.args)
        )
        self.id, self.observer = opened.id, Observer(self.lab, self.listener.local, opened.id)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self.observer.listen)
            tasks.start_soon(self.observer.film)
            yield
            tasks.cancel_scope.cancel()
        self.wrong += self.observer.wrong
        await termination.kill(self.engine, self.id)

    async def ask(self, prompt):
        """Sends a prompt, and returns when the model got it."""
        since = time.time()
        await delivery.send(self.engine, self.id, prompt)

        def asked():
            return next((each["t"] for each in self._requests() if each["t"] > since), None)

        return await until(asked)

    async def reaches(self, state, text, since=0):
        return await self.observer.expect(state, await self.observer.shown(text, since))

    async def refuses_a_send(self):
        before = (await overview.session(self.engine, self.id)).question
        try:
            await delivery.send(self.engine, self.id, "yes, why not 1")
        except delivery.NotFreeError:
            await anyio.sleep(0.5)
            assert (await overview.session(self.engine, self.id)).question == before, "the dialog changed"
            self.rows["dialogs that refused a send"] = str(
                int(self.rows.get("dialogs that refused a send", 0)) + 1
            )
        else:
            raise AssertionError("a send went into a dialog")

    async def ready(self):
        self.rows["ready"] = await self.reaches("idle", self.cues.ready)

    async def streaming(self):
        self.rows["streaming"] = await self.observer.expect(WORKING, await self.ask("SLOW 3"))
        self.rows["turn ended"] = await self.reaches("turn-ended", "Finished streaming.")

    async def silence(self):
        self.rows["silent thinking, 12 s"] = await self.observer.expect(WORKING, await self.ask("SILENT 12"))
        await waits.wait(self.engine, self.id, timeout=60)
        returned = time.time()
        assert returned > await self.observer.shown("Finished thinking.") - 0.5, "wait returned early"
        await self.reaches("turn-ended", "Finished thinking.")

    async def _permission(self, command):
        asked = await self.ask(f"RUN {command}")
        if self.cues.permission:
            self.rows["permission asked"] = await self.reaches("permission", self.cues.permission, asked)

            async def shown():
                return (await overview.session(self.engine, self.id)).question

            question = await until(shown)  # a hook can be ahead of the dialog
            assert command in question.text, f"the question lacks the command: {question}"
            await self.refuses_a_send()

    async def long_tool(self):
        began = self.lab.work / "began"
        await self._permission("touch began; sleep 7")
        if self.cues.permission:
            await answers.answer(self.engine, self.id, "yes")
            await until(began.exists)
            self.rows["permission granted"] = await self.observer.expect(WORKING, began.stat().st_mtime)
        self.rows["end of a 7 s tool"] = await self.reaches("turn-ended", "The tool call is over.")

    async def _last_key(self):
        return self.engine.local.records[self.id].state.input.keys_at

    async def refusal(self):
        if self.cues.permission:
            await self._permission("touch refused")
            await answers.answer(self.engine, self.id, "no")
            self.rows["permission refused"] = await self.observer.expect("turn-ended", await self._last_key())
            assert not (self.lab.work / "refused").exists(), "the command ran"

    async def _interrupt(self, prompt, row):
        await self.observer.expect(WORKING, await self.ask(prompt))
        await anyio.sleep(1.5)
        assert await interrupts.interrupt(self.engine, self.id)
        await overview.session(self.engine, self.id)
        pressed = self.engine.local.records[self.id].state.input.interrupted_at
        self.rows[row] = await self.observer.expect("turn-ended", pressed)

    async def interrupts(self):
        await self._interrupt("SLOW 20", "interrupt")
        await self._interrupt("SILENT 20", "interrupt before any reply")

    async def api_error(self):
        await self.ask("ERR 400")
        self.rows["API error"] = await self.reaches("error", "mock error 400")

    async def queueing(self):
        await self.observer.expect(WORKING, await self.ask("SLOW 4 again"))
        if not self.engine.catalog.get(self.harness).delivery.busy_key:
            return await self._refuses_to_queue()
        await delivery.send(self.engine, self.id, "SAY Second\nin a\nqueue of\nfour lines")
        await waits.wait(self.engine, self.id, timeout=60)
        returned = time.time()
        await self.observer.expect(
            "turn-ended", asked := await until(lambda: self._asked_at("queue of\nfour lines"))
        )
        assert returned > asked, "wait returned before the queued prompt's turn"
        assert asked - self._asked_at("SLOW 4 again") > 3.9, "the running turn was cut short"
        self.rows["a prompt queued behind a turn"] = "yes"
        return None

    async def _refuses_to_queue(self):
        try:
            await delivery.send(self.engine, self.id, "SAY Second")
        except delivery.NotFreeError:
            self.rows["a prompt queued behind a turn"] = "refused"
        else:
            raise AssertionError("a send went into a turn")
        await waits.wait(self.engine, self.id, timeout=60)
        await self.observer.expect("turn-ended", self._asked_at("SLOW 4 again") + 4)

    def _requests(self):
        entries = map(json.loads, self.lab.model_log.read_text().split("\n")[:-1])
        return [each for each in entries if each.get("tools") and not each["side"]]

    def _asked_at(self, prompt):
        return next((each["t"] for each in self._requests() if prompt in each["prompt"]), None)

    async def races(self):
        """Sends at a range of moments around the one when a dialog opens."""
        if not self.cues.permission:
            return
        for step in range(_RACES):
            await self.ask(f"LATE 0.6 touch raced{step}")
            await anyio.sleep(0.6 * step / _RACES)
            with suppress(AfError):
                await delivery.send(self.engine, self.id, "SAY Meanwhile")
            await self._come_to_rest()
        approved = len(list(self.lab.work.glob("raced*")))
        self.rows["dialogs approved by a send that raced them"] = f"{approved} of {_RACES}"
        await until(lambda: self.observer.said[-1].state == "turn-ended")
        self.observer.skip()
        assert not approved, "a send approved a dialog"

    async def _come_to_rest(self):
        for _ in range(30):
            await anyio.sleep(1)
            session = await overview.session(self.engine, self.id)
            if session.question:
                await answers.answer(self.engine, self.id, "no")
            elif session.status == WORKING:
                continue
            elif self.engine.local.records[self.id].state.draft:
                await keys.key(self.engine, self.id, "C-c")
            else:
                return
        raise AssertionError("it never came to rest")

    async def draft(self):
        self.lab.tmux("send-keys", "-t", f"=af-{self.id}:", "-l", "abc")
        await self.observer.shown("abc", time.time() - 0.1)
        try:
            await delivery.send(self.engine, self.id, "xyz")
        except delivery.NotFreeError:
            self.rows["a person's draft kept"] = "yes"
        else:
            raise AssertionError("a send went over a draft")
        await keys.key(self.engine, self.id, *["BSpace"] * 3)
        await until(lambda: not self.listener.local.records[self.id].state.draft)

    async def question(self):
        if self.cues.question:
            await keys.key(self.engine, self.id, *self.cues.keys_for_questions)
            asked = await self.ask("ASKTOOL")
            self.rows["question"] = await self.reaches("question", self.cues.question, asked)
            await self.refuses_a_send()
            assert await answers.answer(self.engine, self.id, 2) == "Postgres"
            await self.observer.expect("turn-ended", await self._last_key())
            assert "Postgres" in self.lab.model_log.read_text(), "the model never got the answer"

    async def prompts(self, count):
        once = exact = 0
        for prompt in varied(count):
            before = len(self.lab.prompts())
            try:
                confirmed = (await delivery.send(self.engine, self.id, prompt, literal=True)).confirmed
                await waits.wait(self.engine, self.id, timeout=60)
            except AfError as error:
                raise AssertionError(f"{prompt[:40]!r}: {error}") from None
            received, meant = self.lab.prompts()[before:], escape_controls(prompt.replace("\r", "\n"))
            whole = [_words(text) for text in received] == [_words(meant)]
            once, exact = once + (whole and confirmed), exact + (received == [meant])
            if not (whole and confirmed):
                print(
                    f"{self.harness}: sent {prompt[:60]!r}, got {[text[:60] for text in received]}, {confirmed=}"
                )
        self.rows["prompts submitted once"] = f"{once} of {count}"
        self.rows["of those, byte for byte"] = str(exact)
        await until(lambda: self.observer.said[-1].state == "turn-ended")
        self.observer.skip()
        assert once == count, "some prompts did not arrive once and whole"

    async def quitting(self):
        closed = await termination.close(self.engine, self.id)
        assert closed.session.exit_code == 0, f"it ended as {closed.session.label}"
        self.rows["quit"] = await self.observer.expect("exited", closed.session.ended_at)

    async def resuming(self):
        since = time.time()
        await recovery.resume(self.engine, self.id)
        await self.observer.shown("Echo", since)
        await self.ask("SAY Back\\nagain")
        await waits.wait(self.engine, self.id, timeout=60)
        self.observer.skip()
        self.rows["resumed in its conversation"] = "yes"

    async def trust(self):
        self.rows["trust dialog"] = await self.reaches("trust", self.cues.trust)
        await self.refuses_a_send()
        await answers.answer(self.engine, self.id, "yes")
        await self.ask("SAY Trusted")
        await waits.wait(self.engine, self.id, timeout=60)
