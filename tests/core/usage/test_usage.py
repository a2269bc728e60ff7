"""`af usage`, on files in the agents' formats."""

import json
import shutil
import sqlite3
import time

import pytest

from agentfactory.core.fleet.handle import SessionHandle
from agentfactory.core.history import indexing
from agentfactory.core.sessions import cleanup, projects, termination
from agentfactory.core.usage.report import usage
from tests.support.timeline import RECORDINGS

DAY = 86400
NOON = 1_780_056_000  # of 2026-05-29, in UTC
SONNET = "claude-sonnet-4-5"  # $3 for a million tokens in, and $6 once a prompt is over 200,000


def request(name, tokens=1000, *, at=NOON, model=SONNET, text=""):
    message = {
        "id": name,
        "model": model,
        "content": text,
        "usage": {"input_tokens": tokens, "output_tokens": 0},
    }
    return json.dumps({"type": "assistant", "timestamp": at or time.time(), "message": message}) + "\n"


def own_total(dollars):
    return json.dumps({"type": "cost-state", "totalCostUSD": dollars}) + "\n"


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.writelines(lines)
    return path


async def move(rig, session, path):
    await SessionHandle(rig.host_sessions, session.id).note("conversation-file", f"{path.stem} {path}")


async def agent(rig, path, harness="claude-code", **options):
    session = await rig.open("sh -c 'exec cat' --", harness=harness, **options)
    await move(rig, session, path)
    return session


async def column(rig, *names, **options):
    rows = [tuple(getattr(row, name) for name in names) for row in await usage(rig.engine, **options)]
    return rows if len(names) > 1 else [value for (value,) in rows]


async def test_it_follows_files_and_subagents_and_fetches_only_new_requests(rig, monkeypatch):
    fetched, whole_lines = [], indexing._whole_lines

    async def counting(*arguments):
        fetched.append((found := await whole_lines(*arguments))[0])
        return found

    monkeypatch.setattr(indexing, "_whole_lines", counting)
    monkeypatch.setattr(indexing, "_BLOCK", 2000)
    folder, last = rig.work / "it's a $folder", request("c", 100)
    output = json.dumps({"type": "user", "text": "output " * 1000}) + "\n"
    first = write(
        folder / "one.jsonl", request("a", 1), '"usage" \0 {\n', output, request("a", 10, text="é" * 900)
    )
    write(first, last[:30])
    session = await agent(rig, first)
    await rig.open("cat")
    assert await column(rig, "input_tokens", "cache_read_tokens") == [(10, None), (None, None)]
    assert b"output output" not in b"".join(fetched)

    write(first, last[30:])
    write(folder / "one/subagents/agent-1.jsonl", request("d", 1000))
    await move(rig, session, write(folder / "two.jsonl", request("e", 10_000)))
    await termination.kill(rig.engine, session.id)
    assert await column(rig, "input_tokens", "model") == [(11_110, SONNET), (None, None)]
    fetched.clear()
    shutil.rmtree(folder)  # as agents do after a month
    assert (await column(rig, "input_tokens"), fetched) == ([11_110, None], [])

    await cleanup.rm(rig.engine, session.id)
    with sqlite3.connect(rig.sandbox.data / "usage-1.db") as cache:
        assert cache.execute("SELECT session FROM requests UNION SELECT session FROM files").fetchall() == []


async def test_a_host_that_does_not_answer_is_counted_as_it_was_last_read(box, relay):
    await agent(box, write(box.work / "one.jsonl", request("a")))
    assert await column(box, "input_tokens") == [1000]
    relay.cut(refuse=True)
    assert await column(box, "input_tokens") == [1000]
    assert box.host_sessions.problem


async def test_what_two_sessions_share_counts_once(here):
    original = write(here.work / "original.jsonl", request("a"), own_total(5))
    first = await agent(here, original)
    fork = await agent(here, write(here.work / "fork.jsonl", request("a"), own_total(5)))
    assert await column(here, "input_tokens", "cost") == [(1000, 5), (0, 0)]

    await termination.kill(here.engine, first.id)
    await agent(here, original)
    write(original, request("b", 200, at=None))
    write(here.work / "fork.jsonl", request("c", 30, at=None), own_total(6))
    assert await column(here, "input_tokens", "estimated") == [(1000, True), (30, True), (200, True)]

    await cleanup.rm(here.engine, first.id)
    assert (await column(here, "session", "input_tokens"))[0] == (fork.id, 1030)
    assert sum(await column(here, "input_tokens", by="day")) == 1230


async def test_a_cost_is_the_agents_own_or_an_estimate_or_unknown(here):
    path = write(here.work / "one.jsonl", request("a", 100_000), request("b", 150_000), request("c", 300_000))
    await agent(here, path)
    for more, expected in [
        ("", (2.55, 2.55, True)),
        (own_total(3), (3, 3, False)),
        (request("d", 100_000), (2.85, 2.85, True)),
        (own_total(1), (2.85, 2.85, True)),  # it lacks an earlier run
        (request("e", model="homemade"), (None, 2.85, True)),
    ]:
        write(path, more)
        assert await column(here, "cost", "known_cost", "estimated") == [expected]


_CODEX = "01a2e1c7-b511-72c3-a60f-8782232aa543"
_SUBAGENTS = {
    "codex": (f"s/2027/01/04/rollout-2027-01-04T17-38-11-{_CODEX}.jsonl", "s/2027/01/05/rollout-1.jsonl"),
    "gemini": ("chats/session-2027-01-04T17-38-14548d6d.jsonl", "chats/14548d6d-3f89/1.jsonl"),
    "qwen": ("chats/4414.jsonl", "subagents/4414/agent-1.jsonl"),
    "grok": ("s/work/02ea/updates.jsonl", "s/work/01a2e1c7-d029-7df3-8669-486458f60af5/updates.jsonl"),
}


@pytest.mark.parametrize("harness", _SUBAGENTS)
async def test_a_subagents_file_is_found_where_its_agent_keeps_it(here, harness):
    text = (RECORDINGS / f"usage/{harness}.jsonl").read_text()
    own, child = (here.work / path for path in _SUBAGENTS[harness])
    others = text.replace('id":"', 'id":"other')
    write(child, f'{{"session_id":"{_CODEX}","parent_thread_id":"1"}}\n', others)
    write(child.parents[1] / "stranger" / child.name, text.replace('id":"', 'id":"stranger'))
    (own.parent / "subagents").mkdir(parents=True)
    await agent(here, write(own, text), harness)
    assert await column(here, "input_tokens") == [8000 if harness in ("codex", "gemini") else 10_000]


async def test_the_command_and_the_meters(here):
    await projects.create_project(here.engine, "shop", work_dir=str(here.work))
    lines = request("a", 100_000), request("b", 170_000, at=NOON + DAY)
    api = await agent(here, write(here.work / "one.jsonl", *lines), name="api", project="shop")
    await SessionHandle(here.host_sessions, api.id).note(
        "hook:Stop", '{"context_window": {"context_window_size": 200000}}'
    )
    web = await here.open("sh -c 'exec cat' --", harness="opencode", name="web")
    spent = {
        "id": "m",
        "modelID": "homemade",
        "tokens": {"input": 7, "output": 1, "reasoning": 1},
        "cost": 0.5,
    }
    await SessionHandle(here.host_sessions, web.id).note("hook:usage", json.dumps(spent))
    af = here.sandbox.af
    assert [line.split()[1:] for line in af("usage").stdout.splitlines()[:4]] == [
        ["SESSION", "COST", "INPUT", "OUTPUT", "MODEL"],
        ["api", "~$0.81", "270k", "0", SONNET],
        ["web", "$0.50", "7", "2", "homemade"],
        ["-", "~$1.31", "270k", "2", "-"],
    ]
    days = here.sandbox.json("usage", "--by", "day", "--project", "shop", env={"TZ": "XXX-13"})
    assert [(each["day"], each["cost"]) for each in days][:2] == [("2026-05-30", 0.3), ("2026-05-31", 0.51)]
    assert "by session, day, project" in af("usage", "--by", "week", code=2).stderr
    assert {"context_percent": "85", "context_tokens": "170000", "model": SONNET}.items() <= (
        here.sandbox.json("status", "api")["metadata"].items()
    )
    assert "85%, 170k tokens of 200k" in af("status", "api").stdout
    assert "85%!" in af("status").stdout
