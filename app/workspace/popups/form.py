"""The form for a new session."""

import contextlib
import shlex
from collections.abc import Awaitable, Callable

import anyio
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Label

from agentfactory.app.workspace.commands.completion import rank
from agentfactory.app.workspace.keyboard import keys
from agentfactory.app.workspace.keyboard.handlers import handles
from agentfactory.app.workspace.popups.fields import LINE_BREAK, LineInput
from agentfactory.app.workspace.popups.popup import Popup, box
from agentfactory.app.workspace.view import ViewContext
from agentfactory.core.config.values import parse_bool
from agentfactory.core.harness.catalog import PLAIN
from agentfactory.core.machines import folders
from agentfactory.core.model.errors import AfError, UsageError
from agentfactory.core.model.recipe import Definition
from agentfactory.core.model.session import LOCAL
from agentfactory.core.sessions import definitions
from agentfactory.core.sessions.definitions import Options
from agentfactory.core.text.display import one_line, short_path
from agentfactory.widgets.menu import Menu
from agentfactory.widgets.suggestions import Suggestions

# Takes a definition's name, options, the session's name and its first prompt. Each of the strings may be "".
OpenSession = Callable[[str, Options, str, str], Awaitable[None]]

_HOST_TIMEOUT = 1.0
_PLACEHOLDERS = {
    "agent": "a definition or an agent",
    "command": "what to run",
    "name": "the agent's",
    "model": "the agent's default",
    "effort": "the agent's default",
    "autonomous": "no; yes never asks permission",
    "arguments": "none",
    "host": "this machine",
    "folder": "",
    "worktree": "none; yes, or a branch",
    "prompt": "none",
}


def _yes_or_no(text: str) -> bool | None:
    try:
        return parse_bool(text) if text else None
    except ValueError:
        raise UsageError("autonomous is yes or no") from None


def _words(text: str) -> list[str] | None:
    try:
        return shlex.split(text) or None
    except ValueError:
        raise UsageError("a quote in the arguments is not closed") from None


class OpenForm(Popup):
    """The form stays open until the session has started, so that the user can correct a mistake."""

    DEFAULT_CSS = """
    OpenForm {
        align: center top;  /* so that the fields hold still as suggestions come and go */
        & > .box { margin-top: 2; }
        Horizontal { height: 1; }
        Label { width: 12; color: $text-muted; }
        .-current Label { color: $primary; text-style: bold; }
        Input { width: 1fr; }
    }
    """
    SCOPES = (keys.EDITING,)
    HINTS = "accept complete later cancel"
    LABELS = {"accept": "open", "later": "next field"}  # noqa: RUF012

    def __init__(
        self, context: ViewContext, spec: Definition, folder: str, open_session: OpenSession
    ) -> None:
        super().__init__(context)
        self._open_session = open_session
        self.fields = {name: LineInput(placeholder=text, name=name) for name, text in _PLACEHOLDERS.items()}
        self._spec, self._folder = spec, folder
        self.suggestions = Suggestions()
        self._offered_for: tuple[str, str] | None = None
        self._opening = False

    def compose(self) -> ComposeResult:
        with box("New session"):
            for name, field in self.fields.items():
                yield Horizontal(Label(name), field)
            yield self.suggestions
        yield self.key_bar

    def on_mount(self) -> None:
        spec = self._spec
        self.fields["agent"].value = spec.name or spec.harness
        inherited = {
            "model": spec.model,
            "host": spec.host,
            "effort": spec.effort,
            "arguments": shlex.join(spec.args),
            "autonomous": "yes" * spec.autonomous,
        }
        for name in filter(inherited.get, inherited):
            self.fields[name].placeholder = inherited[name]
        self.draw()
        self.set_focus(self.fields["command" if self._is_plain else "name"])

    def _value(self, name: str) -> str:
        return self.fields[name].text.strip()

    @property
    def _is_plain(self) -> bool:
        return self._value("agent") == PLAIN

    def _in_use(self) -> list[str]:
        unused = {"model", "arguments"} if self._is_plain else set()
        # The name may be half typed, or a definition's.
        agent, catalog = self._value("agent"), self.engine.catalog
        name = self._spec.harness if agent == self._spec.name else catalog.name_for(agent)
        if name in catalog.names():
            unused |= {
                flag
                for flag in ("effort", "autonomous")
                if f".{flag.title()}" not in catalog.get(name).command
            }
        if len(self.engine.by_host) == 1:
            unused.add("host")
        return [name for name in self.fields if name not in unused]

    def draw(self) -> None:
        in_use = self._in_use()
        there = self.engine.by_host.get(self._host)  # the name may be half typed
        default = short_path(there.host.same_folder(self._folder) if there else "") or "your home there"
        self.fields["folder"].placeholder = self._spec.work_dir or default
        usual = _PLACEHOLDERS["command"] if self._is_plain else "the agent's own program"
        self.fields["command"].placeholder = one_line(self._spec.config.get("cmd", usual))
        for name, field in self.fields.items():
            if field.parent:
                field.parent.display = name in in_use
                field.parent.set_class(field is self.focused, "-current")

    @property
    def _host(self) -> str:
        return self._value("host") or self._spec.host or LOCAL

    @property
    def _current(self) -> str:
        return (self.focused and self.focused.name) or "agent"

    async def _candidates(self, name: str, typed: str) -> dict[str, str]:
        engine = self.engine
        if name == "agent":
            saved = {each.name: each.harness for each in await definitions.defs(engine)}
            return saved | dict.fromkeys(engine.catalog.names(), "")
        if name == "autonomous":
            return {"yes": "", "no": ""}
        if name == "host":
            return dict.fromkeys(engine.by_host, "")
        if name == "folder" and not typed:
            return {
                each.work_dir: each.name for each in self.fleet.sessions.values() if each.host == self._host
            }
        if name == "folder":
            with anyio.move_on_after(_HOST_TIMEOUT), contextlib.suppress(AfError):
                return dict.fromkeys(await folders.folders(engine, self._host, typed), "")
        return {}

    async def _suggest(self) -> None:
        name = self._current
        if (asked := (name, typed := self.fields[name].value)) != self._offered_for:
            found = rank(typed, await self._candidates(name, typed))
            if self.is_active and asked != self._offered_for:
                self._offered_for = asked
                self.suggestions.offer({} if list(found) == [typed] else found)

    def on_input_changed(self) -> None:
        self.draw()
        self.ui.spawn(self._suggest(), only="completion")

    def on_descendant_focus(self) -> None:
        self.on_input_changed()

    def _take(self, value: str | None) -> bool:
        if value is not None:
            self.fields[self._current].rewrite(value)
            self._offered_for = None if len(self.suggestions.values) == 1 else (self._current, value)
        return value is not None

    @handles("complete")
    async def do_complete(self) -> None:
        await self._suggest()
        if not self._take(self.suggestions.step(1)):
            self.do_later()

    @handles("complete_back")
    def do_complete_back(self) -> None:
        self.do_earlier()

    def on_menu_picked(self, message: Menu.Picked) -> None:
        self._take(self.suggestions.pick(message.index))

    def _move(self, step: int) -> None:
        names = self._in_use()
        place = names.index(self._current) if self._current in names else 0
        self.set_focus(self.fields[names[(place + step) % len(names)]])

    @handles("newline")
    def do_newline(self) -> None:
        if self._current in ("prompt", "command"):
            self.fields[self._current].insert_text_at_cursor(LINE_BREAK)

    @handles("later")
    def do_later(self) -> None:
        self._move(1)

    @handles("earlier")
    def do_earlier(self) -> None:
        self._move(-1)

    @handles("accept")
    def do_accept(self) -> None:
        if not self._opening:
            self._opening = True
            self.ui.spawn(self._open())

    async def _open(self) -> None:
        values = {name: self._value(name) for name in self._in_use()}
        agent, worktree = values["agent"], values["worktree"]
        try:
            saved = any(each.name == agent for each in await definitions.defs(self.engine))
            options: Options = {
                "harness": None if saved else agent,
                "cmd": values.get("command") or None,
                "model": values.get("model") or None,
                "effort": values.get("effort") or None,
                "autonomous": _yes_or_no(values.get("autonomous", "")),
                "args": _words(values.get("arguments", "")),
                "host": values.get("host") or None,
                "work_dir": values["folder"] or None,
                "worktree": {"": None, "no": None, "yes": ""}.get(worktree, worktree),
            }
            await self._open_session(agent if saved else "", options, values["name"], values["prompt"])
        except AfError as error:
            if not self.is_active:
                raise
            # Suggestions that are still on their way must not replace this.
            self._offered_for = (self._current, self.fields[self._current].value)
            self.suggestions.show_error(str(error))
        else:
            self.close()
        finally:
            self._opening = False
