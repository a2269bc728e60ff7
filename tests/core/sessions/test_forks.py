"""`af fork`, and conversations that were begun outside af."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.core.history.messages import history
from agentfactory.core.model.errors import AfError, NotFoundError, UsageError
from agentfactory.core.sessions import cleanup, creation, forks, recovery, stored, termination
from tests.core.conversations.test_with_an_agent import ask, sandbox, start  # noqa: F401
from tests.support import filing_agent
from tests.support.repository import Repository
from tests.support.sandbox import eventually
from tests.support.timeline import RECORDINGS


async def prompts(rig, agent):
    return [each.text for each in await history(rig.engine, agent.id) if each.role == "user"]


async def test_a_fork_has_the_history_so_far_and_the_first_has_none_of_the_forks(rig):
    first = await start(rig)
    with pytest.raises(AfError, match="no conversation yet"):
        await forks.fork(rig.engine, first.id)
    await ask(rig, first, "shared")
    fork = await forks.fork(rig.engine, first.id)
    assert (fork.name, fork.work_dir, fork.host) == (f"{first.name}-fork", first.work_dir, first.host)
    await ask(rig, first, "only the first")
    assert await prompts(rig, fork) == ["shared"]
    await ask(rig, fork, "only the fork")
    assert await prompts(rig, fork) == ["shared", "only the fork"]
    assert await prompts(rig, first) == ["shared", "only the first"]
    await termination.kill(rig.engine, fork.id)
    assert "--fork" not in (await recovery.resume(rig.engine, fork.id)).command


async def test_a_fork_that_had_no_prompt_resumes_as_a_fork_unless_fresh(here):
    first = await start(here)
    await ask(here, first, "shared")
    fork = await forks.fork(here.engine, first.id)
    for fresh, expected in ((False, ["shared"]), (True, [])):
        await termination.kill(here.engine, fork.id)
        assert ("--fork" in (await recovery.resume(here.engine, fork.id, fresh=fresh)).command) != fresh
        assert await prompts(here, fork) == expected


async def test_a_plain_command_cannot_be_forked(here):
    with pytest.raises(UsageError, match="no way to fork"):
        await forks.fork(here.engine, (await here.open("exec cat")).id)


async def in_repository(rig, repo):
    env = {"AGENT_HOME": str(rig.work)}
    first = await rig.open(harness=filing_agent.NAME, env=env, work_dir=str(repo.path))
    await ask(rig, first, "shared")
    return first


async def test_a_forks_worktree_has_the_files_as_they_are_and_keeps_them(rig):
    repo = Repository.create(rig.work / "repo")
    first = await in_repository(rig, repo)
    repo.write({"app.py": "edited\n", "new/-it's \n é.txt": "new\n", ".env": "secret\n"})
    repo.sh("rm -r docs && echo file >docs && ln -s app.py link")
    before = {path: data for path, data in repo.contents().items() if ".git" not in path.parts}
    fork = await forks.fork(rig.engine, first.id, worktree="")
    copy = Repository(fork.work_dir)
    assert copy.git("status", "--porcelain", "-uall") == repo.git("status", "--porcelain", "-uall")
    assert (copy.path / "new/-it's \n é.txt").read_text() == "new\n"
    assert (copy.path / "link").is_symlink()
    assert not (copy.path / ".env").exists()
    assert all(path.read_bytes() == data for path, data in before.items())
    copy.sh("rm -r docs link && git checkout -q .")
    await termination.kill(rig.engine, fork.id)
    assert "kept the worktree" in (await cleanup.rm(rig.engine, fork.id)).kept


async def test_a_fork_refuses_to_copy_a_dataset(here):
    repo = Repository.create(here.work / "repo")
    first = await in_repository(here, repo)
    with (repo.path / "data.bin").open("wb") as file:
        file.truncate(2 << 30)
    with pytest.raises(AfError, match="over 1 GB"):
        await forks.fork(here.engine, first.id, worktree="")
    assert (repo.worktrees(), repo.branches()) == ([], ["main"])


def begin_outside(home, name, folder, prompt):
    lines = [
        {"kind": kind, "text": text, "timestamp": 1_700_000_000, "cwd": str(folder)}
        for kind, text in (("prompt", prompt), ("reply", "as you wish"))
    ]
    (home / f"{name}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))


async def test_a_conversation_is_taken_over_once_in_its_own_folder(rig):
    (folder := rig.work / 'it\'s "mine" é').mkdir()
    begin_outside(rig.work, "abc-1", folder, "from outside")
    options = {"host": rig.host, "env": {"AGENT_HOME": str(rig.work)}}
    with pytest.raises(UsageError, match="belongs to"):
        await creation.open(rig.engine, resume="abc-1", work_dir=str(rig.work), **options)
    with pytest.raises(NotFoundError):
        await creation.open(rig.engine, resume="abc-2", **options)
    with pytest.raises(UsageError, match="no conversation's id"):
        await creation.open(rig.engine, resume="*", **options)
    session = await creation.open(rig.engine, resume="abc-1", **options)
    assert (session.harness, session.work_dir) == (filing_agent.NAME, str(folder))
    assert await prompts(rig, session) == ["from outside"]
    with pytest.raises(AfError, match=f"session {session.id} .* has that conversation"):
        await creation.open(rig.engine, resume="abc-1", **options)


def test_only_conversations_from_outside_are_listed_by_folder(sandbox):  # noqa: F811
    sandbox.env["AGENT_HOME"] = str(sandbox.work)
    begin_outside(sandbox.work, "here", sandbox.work, 'say "hi"\n\x1b[31m世界')
    begin_outside(sandbox.work, "there", "/elsewhere", "another")
    os.utime(sandbox.work / "there.jsonl", (1_700_000_000, 1_700_000_000))
    sandbox.af("open", "--harness", filing_agent.NAME, "--name", "own")
    sandbox.af("ask", "own", "hello")
    [found] = sandbox.json("conversations")
    assert (found["id"], found["harness"]) == ("here", filing_agent.NAME)
    assert found["title"].startswith('say "hi"')
    assert "\x1b" not in found["title"]
    everything = sandbox.json("conversations", "--all")
    assert [each["id"] for each in everything] == ["here", "there"]
    assert everything[1]["at"] == "2023-11-14T22:13:20Z"


STORES = {
    "claude-code": ".claude/projects/-work/{id}.jsonl",
    "codex": ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{id}.jsonl",
    "gemini": ".gemini/tmp/work/chats/session-2026-01-02T03-04-0a1b2c3d.jsonl",
    "pi": ".pi/agent/sessions/--work--/2026-01-02T03-04-05-000Z_{id}.jsonl",
    "grok": ".grok/sessions/%2Fwork/{id}/summary.json",
    "copilot": ".copilot/session-state/{id}/events.jsonl",
    "qwen": ".qwen/projects/-work/chats/{id}.jsonl",
}
ID = "0a1b2c3d-0000-4000-8000-123456789abc"


def store(sandbox, harness):  # noqa: F811
    path = sandbox.home / STORES[harness].format(id=ID)
    path.parent.mkdir(parents=True)
    recording = (RECORDINGS / "stored" / f"{harness}.txt").read_text()
    path.write_text(recording.replace("/WORK", str(sandbox.work)).replace("THE-ID", ID))
    if harness == "gemini":
        (path.parents[1] / ".project_root").write_text(str(sandbox.work))
    return path


@pytest.mark.parametrize("harness", STORES)
def test_each_agents_store_is_listed(sandbox, harness):  # noqa: F811
    store(sandbox, harness)
    [found] = sandbox.json("conversations")
    title = "Demo task" if harness == "claude-code" else "SAY first words"
    assert (found["id"], found["harness"], found["title"]) == (ID, harness, title)
    assert sandbox.json("conversations", "-C", str(sandbox.home)) == []


def test_a_conversation_that_is_open_elsewhere_is_not_taken_over(sandbox):  # noqa: F811
    path = store(sandbox, "codex")
    script = f"exec 3<{shlex.quote(str(path))}; echo open; read -r _"
    with subprocess.Popen(
        ["sh", "-c", script, "codex"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as agent:
        eventually(agent.stdout.readline)
        refusal = sandbox.af("open", "--harness", "codex", "--resume", ID, code=1).stderr
    assert f"process {agent.pid} still has" in refusal
    assert not list(Path(sandbox.data).glob("sessions/*"))


@given(st.text(), st.integers(0, 400))
def test_a_title_cut_anywhere_is_the_start_of_the_real_one(title, length):
    cut = (json.dumps(f"a{title}")[1:] + ',"next":"field"}')[: length + 1]
    [found] = stored.parse_rows(f"id\t1\t/file\t/folder\t{cut}", "any", "local")
    assert found.title.startswith("a")
    assert "field" not in found.title or "field" in title
