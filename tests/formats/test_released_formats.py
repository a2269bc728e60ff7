"""What a released af stored still opens whole.

Each numbered folder was written by the first release of that format, with what it then printed. Never change one.
`@DATA@` stands for the data folder, and the database is kept as SQL.
"""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from tests.support.sandbox import eventually

FORMATS = sorted(path.parent for path in Path(__file__).parent.glob("*/af.sql"))


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def stored(request, sandbox):
    """Puts that release's files in the sandbox, and gives a way to read the others."""

    def read(name):
        return (request.param / name).read_bytes().replace(b"@DATA@", bytes(sandbox.data))

    for path in filter(Path.is_file, (request.param / "data").rglob("*")):
        target = sandbox.root / path.relative_to(request.param)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(read(path))
    with contextlib.closing(sqlite3.connect(sandbox.data / "af.db")) as database:
        database.executescript(read("af.sql").decode())
    sandbox.config.write_bytes(read("config.yaml"))
    return read


def says_all_of(now, then):
    """Later releases may add keys."""
    return [
        {key: each[key] for key in old} for each, old in zip(now, json.loads(then), strict=True)
    ] == json.loads(then)


def test_everything_reads_as_it_did(sandbox, stored):
    assert sandbox.af("status").stderr == ""
    assert says_all_of(sandbox.json("status", "--all"), stored("sessions.json"))
    assert says_all_of(sandbox.json("turns"), stored("turns.json"))
    assert says_all_of(sandbox.json("defs"), stored("defs.json"))
    assert [(each["name"], each["current"]) for each in sandbox.json("project", "list")] == [("shop", True)]
    assert sandbox.af("logs", "web").stdout == sandbox.af("peek", "web").stdout == "serving\n"


def test_the_hosts_files_alone_are_enough(sandbox, stored):
    (sandbox.data / "af.db").unlink()
    listed = [(each["name"], each["status"], each["exit_code"]) for each in sandbox.json("status", "--all")]
    assert listed == [("web", "exited", 3), ("api", "failed", None)]
    assert says_all_of(sandbox.json("turns"), stored("turns.json"))


def test_its_sessions_are_restored_and_its_workspace_reopens(sandbox, stored):
    [api] = sandbox.json("restore")
    conversation = json.loads(stored("sessions.json"))[1]["metadata"]["conversation"]
    eventually(lambda: f"resumed [{conversation}]" in sandbox.af("peek", api["id"]).stdout)
    assert sandbox.af("ask", "api", "again").stdout == "You said again\n"
    terminal = sandbox.terminal("af")
    terminal.shows("af  grid")
    terminal.press(":", "Up")
    terminal.shows(":version")
