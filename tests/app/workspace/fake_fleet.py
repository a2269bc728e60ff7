"""A fake fleet for tests: fixed sessions, screens and clock, with no tmux behind them."""

import time
from contextlib import asynccontextmanager

import anyio

from agentfactory.app.workspace.app import Workspace
from agentfactory.app.workspace.watchers.metrics import Metrics
from agentfactory.core.fleet.host_sessions import HostSessions
from agentfactory.core.git import diffstat
from agentfactory.core.hosts.local import LocalHost
from agentfactory.core.logs import log_text, screens
from agentfactory.core.machines import programs
from agentfactory.core.machines.readings import Forward, Gpu, Readings
from agentfactory.core.model.pane import Pane
from agentfactory.core.model.recipe import Checkout, Definition, Recipe
from agentfactory.core.model.session import Question
from agentfactory.core.sessions import stored
from agentfactory.core.status.screen import ScreenMatch
from agentfactory.core.status.state import Verdict
from agentfactory.core.store.records import Record
from agentfactory.core.terminal import panes
from agentfactory.core.turns import results
from agentfactory.core.turns.turn import Turn
from tests.support.states import state_with

NOW = 1_780_000_000.0
PERMISSION = Question(
    "Run this command?\n$ alembic upgrade head",
    ("Yes", "Yes, and always allow it", "No"),
    summary="$ alembic upgrade head",
    once=0,
)
CHOICE = Question("Which database should the cache use?", ("SQLite", "Postgres"))
LOG = "".join(
    f"step {number}: {'loss fell' if number % 7 else 'checkpoint saved'}\n" for number in range(1, 90)
)


def screen(name, state):
    top = [
        f"\x1b[38;2;215;140;95m✻\x1b[0m \x1b[1m{name}\x1b[0m \x1b[2m{state.activity.prompt}\x1b[0m",
        "",
        "\x1b[32m●\x1b[0m \x1b[1mEdit\x1b[0m billing/tax.py",
        "  \x1b[31m- round(total * rate, 2)",
        "  \x1b[32m+ (total * rate).quantize(CENT)\x1b[39m",
        "  \x1b[48;5;24m\x1b[97m 世界 \x1b[0m \x1b[3mitalic\x1b[0m \x1b[4munderlined\x1b[0m [bold]not markup[/]",
    ]
    question = state.question
    options = [f" {number}. {text}" for number, text in enumerate(question.options, 1)] if question else []
    bottom = [
        "\x1b[2m" + "─" * 120 + "\x1b[0m",
        *([*question.text.split("\n"), *options] if question else ["❯ "]),
    ]
    rows = [*top, *[""] * (40 - len(top) - len(bottom)), *bottom]
    return Pane(screen="\n".join(rows), cursor=None if question else (2, 39))


class FakeFleet:
    def __init__(self, engine, monkeypatch):
        self.engine = engine
        # Patch what is faked here through this. With another, the fake would be put back after the test.
        self.monkeypatch = monkeypatch
        self.count = 0
        self.fitted = []

        async def nothing(*_, wait=0, **__):
            await anyio.sleep(wait)

        async def follow(host_sessions, ids, show, hurried):
            for each in ids:
                show(each, screen(host_sessions.records[each].name, host_sessions.records[each].state))
            await anyio.sleep_forever()

        async def fit(agent, width, height):
            self.fitted.append((agent.record.name, width, height))

        async def stream_logs(*_, lines, **__):
            yield "".join(LOG.splitlines(keepends=True)[-lines:]).encode()

        def returning(value):
            async def fixed(*_, **__):
                return value

            return fixed

        turn = Turn(
            id="t1k9", session="", state="done", prompt="Run the tests", result="All 48 pass.", ended_at=NOW
        )
        monkeypatch.setenv("TZ", "UTC")
        time.tzset()
        monkeypatch.setattr(time, "time", lambda: NOW)
        monkeypatch.setattr(HostSessions, "refresh", nothing)
        monkeypatch.setattr(Metrics, "start", lambda _: None)
        monkeypatch.setattr(LocalHost, "absolute", lambda _, path: path or "/src/shop")
        monkeypatch.setattr(panes, "follow", follow)
        monkeypatch.setattr(panes, "fit", fit)
        monkeypatch.setattr(log_text, "stream_logs", stream_logs)
        monkeypatch.setattr(screens, "last_screen", returning("\x1b[31mError:\x1b[0m out of memory"))
        self.turns = [turn]
        outside = stored.Conversation(
            "c0ffee", "codex", "Why is checkout slow?", NOW - 7200, "/src/shop", "local"
        )
        monkeypatch.setattr(stored, "conversations", returning([outside]))
        monkeypatch.setattr(results, "turns", returning(self.turns))
        monkeypatch.setattr(
            programs, "installed_agents", returning({"claude-code": "claude", "codex": "codex"})
        )

    def add(
        self,
        name,
        status="working",
        reason=None,
        *,
        age=90,
        host="local",
        parent=None,
        branch="",
        state=(),
        **spec,
    ):
        if host not in self.engine.by_host:
            stand_in = LocalHost("elsewhere", self.engine.settings.data_dir, "false")
            stand_in.name = host
            self.engine._add_host(stand_in)
        self.count += 1
        recipe = Recipe(
            id=f"id{self.count:04}",
            spec=Definition(**{"name": name, "harness": "claude-code", "work_dir": "/src/shop"} | spec),
            command="claude",
            log_path="/data/logs/session.log",
            parent=parent,
            checkout=Checkout("/src/shop", branch=branch),
        )
        ended = NOW - age if status in ("exited", "failed") else None
        fields = {"started_at": NOW - 7200 + self.count, "ended_at": ended, "pid": 4242} | dict(state)
        verdict = Verdict(status, reason, "the agent's hook", NOW - age)
        self.engine.on_host(host).records[recipe.id] = Record(recipe, state_with(verdict=verdict, **fields))
        return recipe.id

    def ask(self, name, question, reason="permission", **options):
        matched = ScreenMatch(rule=reason, state=reason, question=question)
        return self.add(
            name, "awaiting-input", reason, state={"match": matched, "question": question}, **options
        )

    def fill(self):
        env = {"API_TOKEN": "hunter2", "LOG_LEVEL": "debug"}
        state = {"prompt": "Fix the rounding of tax on invoices"}
        lead = self.add("billing", project="shop", branch="af/billing", model="opus", env=env, state=state)
        self.add("tax-tests", project="shop", parent=lead, age=12, state={"prompt": "Write property tests"})
        self.ask("migrate-db", PERMISSION, project="shop", age=300)
        self.ask("storage", CHOICE, "question", project="shop", age=45)
        state = {"reply": "The guide now covers pagination.", "seen": False}
        self.add("翻訳 📚 docs", "awaiting-input", "turn-ended", project="shop", state=state)
        self.add("train", host="gpu", age=5400, harness="codex", state={"prompt": "Sweep the learning rate"})
        self.add("board", "idle", host="gpu", harness="custom", service=True, state={"title": "TensorBoard"})
        self.add("eval", "exited", host="gpu", state={"exit_code": 3})

    @asynccontextmanager
    async def workspace(self, size=(120, 32)):
        app = Workspace(self.engine)
        await app.prepare()
        gpu = Gpu(index=0, name="H100", use=93, memory_used=61 << 30, memory_total=80 << 30)
        figures = {"load": 3.2, "cores": 16, "memory_used": 12 << 30, "memory_total": 64 << 30}
        app.metrics.diffstats = {"id0001": diffstat.DiffStat("af/billing", 2, 48, 7)}
        app.metrics.forwards = [Forward(host="gpu", port=6006, local_port=6006, session="id0007")]
        app.metrics.readings = {
            "gpu": Readings(
                host="gpu", round_trip=0.023, gpus=(gpu,), gpu_memory={"id0006": 58 << 30}, **figures
            )
        }
        async with app.run_test(size=size, notifications=True) as pilot:
            await pilot.pause()
            yield pilot
        assert app.failure is None
