import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentfactory.app.cli import table
from agentfactory.app.cli.parser import parse
from agentfactory.core.model.errors import UsageError


@pytest.mark.parametrize(
    ("line", "name", "expected"),
    [
        ("--socket s status --json", "status", {"socket": "s", "json": True, "session": None}),
        ("status --all=false", "status", {"all": None}),
        ("send w -R x y --no-enter", "send", {"text": ["-R", "x", "y"], "no_enter": True}),
        ("send --force w run df -h", "send", {"text": ["run", "df", "-h"], "force": True}),
        ("send w --force --delay 1s -h", "send", {"text": ["-h"], "force": True, "delay": 1}),
        (
            "ask w a --> b --- c --timeout 1s --json",
            "ask",
            {"prompt": ["a", "-->", "b", "---", "c"], "json": True},
        ),
        ("send -h", "help", {"command": ["send"]}),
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


@pytest.mark.parametrize(
    "line",
    [
        "ask w why does --json fail",
        "send w then git push --force",
        "send w git push --force=true --json",
        "send w git checkout -- file",
        "send w run ls --help",
        "send w --help",
        "send w use --data-dir here please",
        "ask w pytest has --timeout",
    ],
)
def test_a_word_that_could_be_a_flag_or_text_is_refused(line):
    with pytest.raises(UsageError, match="quote the whole text"):
        parse(line.split())


@given(
    st.lists(st.sampled_from(["a", "-h", "-", "--", "--json", "--force", "--x", "--x=a b", "--delay", "1s"]))
)
def test_no_word_before_the_last_word_of_a_text_is_dropped(words):
    with contextlib.suppress(UsageError):
        args = parse(["send", "w", "first", *words, "last"])[1]
        assert (args.text, args.force, args.json) == (["first", *words, "last"], None, None)


WORDS = [*table.MODULES, "--", "-", "--json", "--socket", "-n", "-h", "--all=x", "-e", "=", "", "%s"]


def test_dashes_alone_name_no_agent():
    with pytest.raises(UsageError, match="name an agent"):
        parse(["--"])


@given(st.lists(st.one_of(st.sampled_from(WORDS), st.text(max_size=5)), max_size=6))
def test_any_words_parse_or_are_a_usage_error(words):
    with contextlib.suppress(UsageError):
        assert parse(words)[0].name in table.MODULES
