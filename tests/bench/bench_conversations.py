"""Reading and searching conversations, which are generated in Claude Code's format, and turns after many."""

import json
import random
import shutil
import subprocess
import sys
import time
from functools import partial

from agentfactory.app.demo.harness import NAME
from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.fleet.finder import find
from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.history import search
from agentfactory.core.history.messages import messages_of, open_history
from agentfactory.core.sessions import creation
from agentfactory.widgets.conversation import lay_out
from agentfactory.widgets.markdown import markdown_rows
from tests.bench.common import (
    ROUND_TRIP,
    async_milliseconds,
    distant,
    fleet_of,
    milliseconds_each,
    populate,
    report,
)

_RANDOM = random.Random(1)
_WORDS = ["".join(_RANDOM.choices("etaoinshrdlucmfw", k=_RANDOM.randint(3, 9))) for _ in range(20_000)]
_RIPGREP = shutil.which("rg") or sys.exit("this section compares with ripgrep; install it first")


def _text(words):
    # A few words are common, and most are rare.
    return " ".join(_WORDS[int(len(_WORDS) * _RANDOM.random() ** 4)] for _ in range(words))


def _write(path, megabytes):
    """As in a real one, most bytes are the tools' output."""
    output = [{"type": "tool_result", "content": _text(1500)}]
    with open(path, "w") as file:
        at = 1.7e9
        while file.tell() < megabytes * 1e6:
            lines = [{"type": "user", "origin": {"kind": "human"}, "message": {"content": _text(30)}}]
            for _ in range(4):
                call = {"type": "tool_use", "name": "Bash", "input": {"command": _text(8)}}
                lines += [
                    {"type": "assistant", "message": {"content": [call]}},
                    {"type": "user", "message": {"content": output}},
                ]
            reply = f"## {_text(4)}\n\n{_text(80)}\n\n- `{_text(1)}` {_text(20)}\n- {_text(20)}"
            lines.append({"type": "assistant", "message": {"content": [{"type": "text", "text": reply}]}})
            file.writelines(json.dumps(each | {"timestamp": (at := at + 1)}) + "\n" for each in lines)


async def _with_conversations(engine, folder, count, megabytes, host="local"):
    sessions = await populate(
        engine,
        count,
        prefix=f"{host}{megabytes}-",
        harness="claude-code",
        cmd="sh -c 'exec cat' --",
        host=host,
    )
    for session in sessions:
        _write(path := folder / f"{session.id}.jsonl", megabytes)
        await SessionHandle(engine.on_host(host), session.id).note(
            "conversation-file", f"{session.id} {path}"
        )
    return sessions


async def _first_page(engine, session):
    history = open_history(SessionHandle(engine.on_host(session.host), session.id))
    markdown_rows.cache_clear()
    await history.read_until(lambda entries: len(list(messages_of(entries))) > 30)
    lay_out(list(messages_of(history.entries))[-30:], 116, unfolded=False)


async def _reading():
    async with fleet_of(0) as (sandbox, _):
        with distant(sandbox, "far") as (_, relay):
            async with Engine(load_settings()[0]) as engine:
                for host, target in (("local", 150), ("far", 400)):
                    [session] = await _with_conversations(engine, sandbox.work, 1, 100, host)
                    await find(engine, session.id)
                    relay.round_trip = ROUND_TRIP * (host == "far")
                    taken = await async_milliseconds(partial(_first_page, engine, session), 7)
                    report(f"The view's first page of 100 MB, {host}", f"{taken:.0f} ms", f"{target} ms")


async def _searching():
    async with fleet_of(0) as (sandbox, engine):
        await _with_conversations(engine, sandbox.work, 200, 5)
        began = time.perf_counter()
        await search.update_index(engine)
        size = sum(path.stat().st_size for path in sandbox.data.glob("search*")) >> 20
        report("Indexing 200 conversations, 1 GB", f"{time.perf_counter() - began:.0f} s, to {size} MB")
        for kind, word in (("rare", _WORDS[-1]), ("common", _WORDS[0])):
            ripgrep = partial(subprocess.run, [_RIPGREP, "-i", word, sandbox.work], stdout=subprocess.PIPE)
            ours, theirs = milliseconds_each([partial(sandbox.af, "search", word), ripgrep], 5)
            report(
                f"`af search`, a {kind} word",
                f"{ours:.0f} ms; ripgrep {theirs:.0f} ms; {theirs / ours:.1f}x",
                "2x",
            )
        keys = [
            await async_milliseconds(partial(search.find_indexed, engine, _WORDS[0][:length], 100), 3)
            for length in (1, 2, 3)
        ]
        report("A key in the workspace's search, the slowest", f"{max(keys):.0f} ms", "50 ms")


async def _many_turns():
    async with fleet_of(0) as (sandbox, engine):
        agents = [await creation.open(engine, harness=NAME) for _ in range(2)]
        with open(sandbox.data / "sessions" / agents[1].id / "events", "a") as events:
            for number in range(2000):
                turn = f"{agents[1].id}.{number:x}"
                for line in (
                    f'turn {{"id": "{turn}", "prompt": "p"}}',
                    f"delivering {turn}",
                    f"turn-ended {turn} done {'x' * 50_000}",
                ):
                    print(time.time(), 0, line, file=events)
        for words in (["ask", "SAY hello"], ["result"]):
            one, many = milliseconds_each(
                [partial(sandbox.af, words[0], each.id, *words[1:]) for each in agents], 7
            )
            report(
                f"`af {words[0]}` after 2,000 turns and 100 MB",
                f"{many:.0f} ms; after none {one:.0f} ms",
                "the same",
            )


async def run():
    await _reading()
    await _many_turns()
    await _searching()
