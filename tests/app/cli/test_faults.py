"""A broken environment, a killed af and many at once: a clear line, and nothing lost."""

import json
import os
import random
import re
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from agentfactory.core.model.errors import SetupError
from agentfactory.core.store import database
from tests.support.sandbox import AF, eventually


def refuses(sandbox, *words, saying, **options):
    error = sandbox.af(*words, code=4, **options).stderr
    assert re.fullmatch(r"af: [^\n]+\n", error) and saying in error, error


def failed_checks(sandbox, **options):
    report = sandbox.json("doctor", code=4, **options)
    assert report["ok"] is False
    return {check["name"]: check["detail"] for check in report["checks"] if not check["ok"]}


def test_doctor_on_a_healthy_machine(sandbox):
    report = sandbox.json("doctor")
    assert report["ok"] is True
    assert (
        " ".join(each["name"] for each in report["checks"][:6])
        == "tmux socket data_dir database reconciliation config"
    )


def test_a_broken_config(sandbox):
    sandbox.config.write_text("detect: true\nidle_threshold: soon\n")
    refuses(sandbox, "status", saying=f"{sandbox.config}:2: idle_threshold:")
    assert list(failed_checks(sandbox)) == ["config"]


def test_an_unknown_key_is_a_warning_each_time(sandbox):
    sandbox.config.write_text("idle_treshold: 1s\n")
    for _ in range(2):
        assert (
            "idle_treshold: unknown key, ignored; did you mean idle_threshold?" in sandbox.af("status").stderr
        )


def test_a_regex_that_python_frowns_on_prints_nothing(sandbox):
    sandbox.configure(harnesses={"custom": {"detect": {"awaiting_input": ["[[(]y[])]"]}}})
    opened = sandbox.af("open", "--name", "w", "--cmd", "printf '[y]'; cat")
    assert opened.stderr == sandbox.af("wait", "w", "--for", "awaiting-input").stderr == ""


def test_a_missing_or_old_tmux(sandbox):
    old = sandbox.root / "old-tmux"
    old.write_text("#!/bin/sh\necho tmux 3.1c\n")
    old.chmod(0o755)
    for program, saying in ((old, "tmux 3.1c is too old"), ("/no/tmux", "cannot run /no/tmux")):
        env = {"AF_TMUX": str(program)}
        refuses(sandbox, "status", saying=saying, env=env)
        refuses(sandbox, "open", "--cmd", "cat", saying=saying, env=env)
        assert "install tmux 3.2 or newer" in failed_checks(sandbox, env=env)["tmux"]


def test_a_missing_tmux_does_not_mark_running_agents_failed(sandbox):
    sandbox.open("cat")
    refuses(sandbox, "status", saying="cannot run", env={"AF_TMUX": "/no/tmux"})
    assert len(sandbox.json("status")) == 1


def test_a_data_folder_that_cannot_be_made(sandbox):
    (sandbox.root / "file").touch()
    refuses(sandbox, "status", "--data-dir", sandbox.root / "file/data", saying="cannot use the data folder")


SMALL_DISK = """
mkdir "$AF_DATA_DIR" && mount -t tmpfs -o size=2m tmpfs "$AF_DATA_DIR" || exit
af open -q --name chatty --cmd 'read go; seq 300000; touch finished; cat'
af key chatty Enter
until [ -e finished ]; do sleep 0.05; done
af open --cmd cat 2>full; echo $? >>full
mount -o remount,size=4m "$AF_DATA_DIR"
af status --all --json >after
af open -q --name spare --cmd cat
cat /dev/zero >"$AF_DATA_DIR/ballast"
af status 2>advice
af kill chatty && af prune --all && af status --all --json >pruned
mkdir "$AF_DATA_DIR.ro" && mount -t tmpfs -o ro tmpfs "$AF_DATA_DIR.ro"
af --data-dir "$AF_DATA_DIR.ro" open --cmd cat 2>read-only; echo $? >>read-only
"""


def test_a_full_disk_stalls_no_agent_and_can_be_pruned_and_a_read_only_one_is_named(sandbox):
    if subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode:
        pytest.skip("cannot mount a small disk here")
    subprocess.run(["unshare", "-rm", "sh", "-c", SMALL_DISK], env=sandbox.env, cwd=sandbox.work, check=True)
    assert re.fullmatch(r"af: [^\n]+disk is (not )?full[^\n]*\n4\n", (sandbox.work / "full").read_text())
    assert re.fullmatch(r"af: [^\n]+Read-only[^\n]+\n4\n", (sandbox.work / "read-only").read_text())
    [session] = json.loads((sandbox.work / "after").read_text())
    assert (session["name"], session["ended_at"]) == ("chatty", None)
    assert "af prune" in (sandbox.work / "advice").read_text()
    assert [each["name"] for each in json.loads((sandbox.work / "pruned").read_text())] == ["spare"]


def test_a_corrupt_database_is_left_as_it_is(sandbox):
    session = sandbox.open("cat")
    (sandbox.data / "af.db").write_bytes(b"not a database" * 100)
    refuses(sandbox, "status", saying="move it away")
    assert "database" in failed_checks(sandbox)
    assert (sandbox.data / "af.db").read_bytes() == b"not a database" * 100
    (sandbox.data / "af.db").rename(sandbox.root / "away")
    assert sandbox.json("status")[0]["id"] == session


def test_a_deleted_database_loses_no_session(sandbox):
    def essentials():
        keys = ("id", "name", "status", "exit_code", "pid", "started_at")
        return [[each[key] for key in keys] for each in sandbox.json("status", "--all")]

    live, ended = sandbox.open("af signal $AF_SESSION_ID done; cat"), sandbox.open("exit 5")
    sandbox.af("wait", live, "--for", "done")
    sandbox.af("wait", ended, "--for", "exited")
    sandbox.af("rename", live, "renamed")
    before = essentials()
    (sandbox.data / "af.db").unlink()
    assert essentials() == before


async def test_a_failed_migration_changes_nothing_and_a_newer_database_is_refused(sandbox, monkeypatch):
    sandbox.af("define", "kept", "--cmd", "cat")
    released = database.MIGRATIONS
    monkeypatch.setattr(database, "MIGRATIONS", [*released, ("DELETE FROM documents", "NOT SQL")])
    with pytest.raises(SetupError):
        await Engine(load_settings()[0]).__aenter__()
    assert [each["name"] for each in sandbox.json("defs")] == ["kept"]

    monkeypatch.setattr(database, "MIGRATIONS", [*released, ("CREATE TABLE later (x)",)])
    async with Engine(load_settings()[0]) as engine:
        assert await engine.database.rows("SELECT * FROM later") == []
    refuses(sandbox, "defs", saying="newer af")


def test_the_go_programs_definitions_are_imported_once(sandbox):
    sandbox.data.mkdir()
    path = sandbox.data / "agentfactory.db"
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("CREATE TABLE definitions (name, harness, model, work_dir, env, config, service)")
    connection.execute(
        """INSERT INTO definitions VALUES ('web', 'custom', '', '/', '{"A":"1"}', '{"cmd":"cat"}', 1)"""
    )
    connection.execute("INSERT INTO definitions VALUES ('bare', 'codex', 'm', '', 'null', NULL, 0)")
    connection.commit()
    connection.close()
    before = path.read_bytes()

    bare, web = sandbox.json("defs")
    assert list(web.values()) == ["web", "custom", "", "/", {"A": "1"}, {"cmd": "cat"}, True]
    assert bare["env"] == {}
    assert sandbox.json("open", "web")["command"] == "cat"
    sandbox.af("rm-def", "bare")
    assert len(sandbox.json("defs")) == 1
    assert path.read_bytes() == before
    assert [each.name for each in sandbox.data.glob("agentfactory.db*")] == ["agentfactory.db"]


def test_twenty_opens_of_one_name_at_once(sandbox):
    with ThreadPoolExecutor(20) as pool:
        opened = list(pool.map(lambda _: sandbox.json("open", "--cmd", "cat", "--name", "w"), range(20)))
    assert {each["name"] for each in opened} == {"w", *(f"w-{number}" for number in range(2, 21))}
    assert {each["id"] for each in sandbox.json("status")} == {each["id"] for each in opened}


def test_an_open_that_is_killed_leaves_a_listed_session_or_nothing(sandbox):
    start = time.monotonic()
    sandbox.open("echo up; cat")
    duration, chance = time.monotonic() - start, random.Random(1)
    for _ in range(12):
        process = subprocess.Popen(
            [AF, "open", "--cmd", "echo up; cat"], env=sandbox.env, start_new_session=True
        )
        time.sleep(duration * chance.uniform(0.4, 1.0))
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def settled():
        listed = {each["id"]: each["log_path"] for each in sandbox.json("status")}
        panes = {name[3:] for name in sandbox.tmux("ls", "-F", "#S").split()}
        return set(listed) == panes == set(os.listdir(sandbox.data / "sessions")) and listed

    for path in eventually(settled).values():
        eventually(lambda path=path: os.path.getsize(path) == len("up\r\n"))
