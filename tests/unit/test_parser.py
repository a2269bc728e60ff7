import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.app.cli import table
from agentfactory.app.cli.parser import parse
from agentfactory.core.errors import UsageError


@pytest.mark.parametrize(
    ("line", "name", "expected"),
    [
        ("--socket s status --json", "status", {"socket": "s", "json": True, "session": None}),
        ("status --all=false", "status", {"all": None}),
        ("send w -R x --no-enter y", "send", {"text": ["-R", "x", "y"], "no_enter": True}),
        ("send w -- --force -- -h", "send", {"text": ["--force", "--", "-h"], "force": None}),
        (
            "open --worktree a b -e A=1=2 --env=B= -- -x",
            "open",
            {"worktree": "", "definition": ["a", "b"], "env": [("A", "1=2"), ("B", "")], "rest": ["-x"]},
        ),
        ("open --worktree=fix --name -n", "open", {"worktree": "fix", "name": "-n"}),
        ("logs w -n5", "logs", {"lines": 5}),
        (
            "--new -C d claude --name x -h",
            "AGENT",
            {"new": True, "workdir": "d", "name": None, "rest": ["claude", "--name", "x", "-h"]},
        ),
        ("close -h", "help", {"command": ["close"]}),
        ("--version", "version", {}),
    ],
)
def test_parsing(line, name, expected):
    command, args = parse(line.split())
    assert command.name == name
    assert {key: getattr(args, key) for key in expected} == expected


WORDS = [*table.MODULES, "--", "-", "--json", "--socket", "-n", "-h", "--all=x", "-e", "=", "", "%s"]


def test_dashes_alone_name_no_agent():
    with pytest.raises(UsageError, match="name an agent"):
        parse(["--"])


@given(st.lists(st.one_of(st.sampled_from(WORDS), st.text(max_size=5)), max_size=6))
def test_any_words_parse_or_are_a_usage_error(words):
    with contextlib.suppress(UsageError):
        assert parse(words)[0].name in table.MODULES
