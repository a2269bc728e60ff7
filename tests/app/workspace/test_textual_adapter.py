"""What the adapter assumes about Textual's private API, and that no other module assumes anything."""

import ast
import importlib
import inspect
import re
import threading
from functools import cache
from pathlib import Path

import anyio
import pytest
import textual
from textual import events
from textual.drivers.linux_driver import LinuxDriver
from textual.widgets import Input

from agentfactory.app.workspace import textual_adapter as adapter
from agentfactory.app.workspace.textual_adapter import BaseDriver, RecoverableApp
from tests.support.rig import until

ROOT = Path(__file__).parents[3]
PRIVATE = r"_[a-z]\w*"


class Probe(RecoverableApp):
    def __init__(self):
        super().__init__()
        self.errors = []

    def compose(self):
        yield Input()

    def recover(self, error):
        self.errors.append(error)


@pytest.fixture
def app():
    return Probe()


@pytest.mark.anyio
async def test_toasts_are_listed_and_dismissed(app):
    async with app.run_test(notifications=True):
        app.notify("one")
        app.notify("two")
        await until(lambda: [each.message for each in adapter.toasts(app)] == ["one", "two"])
        adapter.dismiss_toast(app, adapter.toasts(app)[0])
        assert [each.message for each in adapter.toasts(app)] == ["two"]


@pytest.mark.anyio
async def test_codes_reach_the_driver_and_exiting_shows_at_once(app, monkeypatch):
    written = []
    adapter.write(app, "before there is a driver")
    async with app.run_test():
        monkeypatch.setattr(app._driver, "write", written.append)
        adapter.write(app, "\a")
        assert written == ["\a"] and not adapter.is_exiting(app)
        app.exit()
        assert adapter.is_exiting(app)


@pytest.mark.anyio
async def test_a_worker_that_never_starts_still_calls_back(app):
    done = []
    async with app.run_test():
        worker = app.run_worker(anyio.sleep_forever)
        adapter.when_done(worker, lambda: done.append(True))
        worker.cancel()
        await until(lambda: done)


@pytest.mark.anyio
async def test_a_field_gets_forwarded_keys_and_its_bindings_run(app):
    async with app.run_test():
        field, event = app.query_one(Input), events.Key("a", "a")
        adapter.forward_event(field, event)
        await until(lambda: field.value == "a")
        assert event.is_forwarded
        assert await adapter.run_bindings(app, "backspace") and field.value == ""
        assert not await adapter.run_bindings(app, "f9")


@pytest.mark.anyio
async def test_an_unhandled_exception_goes_to_recover(app):
    async def fail():
        raise ValueError("a bug")

    async with app.run_test():
        app.run_worker(fail)
        await until(lambda: app.errors)
        assert str(app.errors[0].error) == "a bug" and not adapter.is_exiting(app)


def test_the_parser_reads_keys_and_the_mouse():
    key, click = adapter.input_parser()("\x1b[A\x1b[<0;3;2M")
    assert key.key == "up" and isinstance(click, events.MouseDown)


@pytest.mark.parametrize(
    ("method", "relied_on"),
    [
        (
            "__init__",
            ["self._file =", "self.fileno =", "self.exit_event =", "self._key_thread", "self._writer_thread"],
        ),
        (
            "__init__",
            ["signal.SIGTSTP, self._sigtstp_application", "signal.SIGCONT, self._sigcont_application"],
        ),
        ("start_application_mode", ["WriterThread(self._file)", "self._key_thread = Thread("]),
        ("_run_input_thread", ["self.run_input_thread()"]),
        ("disable_input", ["self.exit_event.set()", "self._key_thread.join()"]),
        ("write", ["self._writer_thread.write("]),
        ("send_message", ["self._loop"]),
    ],
)
def test_the_driver_is_built_as_the_adapter_expects(method, relied_on):
    """The driver needs a real terminal to run, as it does in test_terminal.py. This says what has changed."""
    source = inspect.getsource(getattr(LinuxDriver, method))
    assert [each for each in relied_on if each not in source] == []


def test_the_input_thread_runs_the_subclasss_reader():
    driver, calls = object.__new__(BaseDriver), []
    driver.fileno, driver.exit_event = 7, threading.Event()
    driver.read_input = lambda *args: calls.append(args)
    driver._run_input_thread()
    assert calls == [(7, driver.exit_event)]


@cache
def private_names(path):
    """The private methods and attributes that a source file defines or uses."""
    return set(re.findall(rf"(?:def |self\.)({PRIVATE})", Path(path).read_text(encoding="utf-8")))


@cache
def all_private_names():
    return set().union(*map(private_names, Path(textual.__file__).parent.rglob("*.py")))


def private_uses(source, namespace):
    """`namespace` holds the module's classes, whose bases say which names on `self` are Textual's."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                path = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                if re.match(r"textual\.(drivers|(.*\.)?_)", path):
                    yield path
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            yield from {node.attr} & all_private_names()
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr", "hasattr"):
            yield from {ast.unparse(node.args[1]).strip("'")} & all_private_names()
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            bases = [each for each in namespace[node.name].__mro__ if each.__module__.startswith("textual.")]
            inherited = {name for base in bases for name in private_names(inspect.getfile(base))}
            yield from inherited & set(
                re.findall(rf"(?m)(?:def |self\.|^    )({PRIVATE})", ast.unparse(node))
            )


def uses_in(path):
    name = ".".join(("agentfactory", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__")
    found = private_uses(path.read_text(encoding="utf-8"), vars(importlib.import_module(name)))
    return set(found) - {"_replace"}  # a NamedTuple's, which is public


def test_only_the_adapter_uses_private_names():
    paths = [
        path
        for path in (*ROOT.glob("app/**/*.py"), *ROOT.glob("widgets/**/*.py"))
        if {"workspace", "widgets"} & set(path.relative_to(ROOT).parts)
        or "textual" in path.read_text(encoding="utf-8")
    ]
    found = {str(path.relative_to(ROOT)): uses for path in paths if (uses := uses_in(path))}
    in_adapter = found.pop("app/workspace/textual_adapter.py")
    assert found == {}
    assert {
        "textual._xterm_parser.XTermParser",
        "_notifications",
        "_handle_exception",
        "_key_thread",
    } <= in_adapter
