"""The list, the inbox and the command bar, with no screen."""

import pytest

from agentfactory.app.workspace.commands import command_line, completion
from agentfactory.app.workspace.state.inbox import GRACE_PERIOD, InboxQueue
from agentfactory.app.workspace.state.saved import History, Layout
from agentfactory.app.workspace.state.session_list import SessionList
from agentfactory.core.model.errors import UsageError
from agentfactory.core.model.session import Question, Session
from agentfactory.widgets.sidebar import Heading


def session(name, **fields):
    return Session(id=name, name=name, **fields)


def test_the_list_is_grouped_and_the_selection_stays_put():
    session_list, hosts = (
        SessionList(Layout(selected="c", pinned=["d"])),
        {name: Heading(name) for name in ("gpu", "local")},
    )
    fleet = [
        session("a", host="gpu"),
        session("b", project="p"),
        session("c"),
        session("d", project="p", parent="b"),
    ]
    session_list.update(fleet, hosts)
    listed = [
        item.title if isinstance(item, Heading) else " " * item.depth + item.session.id
        for item in session_list.items
    ]
    assert listed == ["local", "c", "p", "b", " d", "gpu", "a"]
    assert ["".join(each.id for each in page) for page in session_list.pages(3)] == ["dcb", "da"]
    session_list.update([session("new"), *fleet], hosts)
    assert session_list.selected.id == "c"


def asking(name, text, since=1):
    return session(name, status="awaiting-input", reason="permission", question=Question(text), since=since)


def test_inbox_items_never_move():
    queue = InboxQueue()
    queue.update([asking("a", "one?"), asking("b", "two?")], 10, first=True)
    queue.update([asking("c", "urgent?"), asking("b", "two?")], 11)
    assert [(each.session.id, each.outcome) for each in queue.items] == [
        ("a", "moved on"),
        ("b", ""),
        ("c", ""),
    ]
    assert queue.current.session.id == "a"
    queue.advance()
    queue.settle(queue.current, "Yes")
    queue.update([asking("c", "urgent?"), asking("b", "two?")], 12)
    assert [each.session.id for each in queue.open] == ["c"]
    queue.update([asking("b", "more?"), asking("c", "urgent?")], 13)
    assert [each.session.id for each in queue.open] == ["c", "b"]


def test_a_dialog_that_has_just_changed_takes_no_answer():
    queue = InboxQueue()
    queue.update([asking("a", "run ls?")], 10, first=True)
    queue.update([asking("a", "run\nls?")], 11)
    assert not queue.just_changed(11)
    queue.update([asking("a", "run rm?")], 12)
    assert queue.just_changed(12) and not queue.just_changed(12 + GRACE_PERIOD)


@pytest.mark.parametrize(
    ("line", "spoken"),
    [
        ("peek -n 5", "peek api -n 5"),
        ("af peek web", "peek web"),
        ("send run the tests", "send api"),
        ("send web hello", "send web"),
        ("rename api-2", "rename api api-2"),
        ("kill", "kill api"),
        ("kill --all", "kill --all"),
        ("kill typo", "kill typo"),
        ("status", "status"),
    ],
)
def test_the_selected_session_is_the_default_target(line, spoken):
    assert command_line.parse(line, session("api"), {"api", "web"}).line == spoken


@pytest.mark.parametrize(
    ("line", "text", "force"),
    [
        ("send web don't use --force  -h", "don't use --force  -h", None),
        ("send web --force \"a\" or 'b' \\ -- c", "--force \"a\" or 'b' \\ -- c", None),
        ("af send --force it's #1\nand more", "it's #1\nand more", True),
        ("send web 'one quoted word'", "one quoted word", None),
    ],
)
def test_all_that_follows_the_session_is_text(line, text, force):
    args = command_line.parse(line, session("api"), {"api", "web"}).args
    assert (args.text, args.force) == ([text], force)


def test_no_value_of_a_variable_is_stored_or_shown():
    line = "open --cmd 'cat -n' -e A=s3cret --env 'B=a s3cret' --env=C=s3cret -eD=s3cret -e=E=s3cret -qe F=s3cret"
    kept = "open --cmd 'cat -n' -e A --env B --env=C -eD -e=E -qe F"
    assert command_line.for_history(line) == command_line.parse(line, None, set()).line == kept


@pytest.mark.parametrize("line", ["mcp", "demo", "claude", "ask hello", "status --socket other"])
def test_what_cannot_run_in_the_bar_is_turned_down(line):
    with pytest.raises(UsageError):
        command_line.parse(line, session("api"), {"api"})


def test_completion_is_fuzzy_and_prefers_prefixes():
    assert list(completion.rank("re", dict.fromkeys(["prune", "create", "kill", "rename"], ""))) == [
        "rename",
        "create",
        "prune",
    ]
    assert list(completion.rank("]^-", {"a]^b-": "", "a": ""})) == ["a]^b-"]


def test_history_keeps_what_was_being_typed():
    history = History(["old", "new"])
    assert [history.step(-1, "draft"), history.step(-1, "new"), history.step(-1, "old")] == [
        "new",
        "old",
        "old",
    ]
    assert [history.step(1, "old"), history.step(1, "new")] == ["new", "draft"]
