"""Every key has a handler, and its record says when it is available."""

import importlib
import pkgutil

import pytest

from agentfactory.app import workspace
from agentfactory.app.workspace.actions.group import ActionGroup
from agentfactory.app.workspace.app import Workspace
from agentfactory.app.workspace.keyboard.conditions import ViewState
from agentfactory.app.workspace.keyboard.handlers import declared_handlers, handles
from agentfactory.app.workspace.keyboard.keymap import Keymap
from agentfactory.app.workspace.keyboard.keys import KEYS
from agentfactory.app.workspace.view import View
from agentfactory.core.model.session import Session

for module in pkgutil.walk_packages(workspace.__path__, f"{workspace.__name__}."):
    importlib.import_module(module.name)


def descendants(cls):
    return [each for child in cls.__subclasses__() for each in (child, *descendants(child))]


VIEWS = [each for each in descendants(View) if each.SCOPES]
SHARED = [action for group in descendants(ActionGroup) for action in declared_handlers(group)]
LIVE, FINISHED = Session(id="a", name="api", status="working"), Session(id="w", name="web", status="exited")


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_handles_each_action_that_it_does_not_omit(view):
    in_scope, omitted = {key.action for scope in view.SCOPES for key in scope.keys}, set(view.OMITS.split())
    assert in_scope - omitted - declared_handlers(view).keys() - set(SHARED) == set()
    assert omitted <= in_scope and not omitted & declared_handlers(view).keys()
    assert set(view.HINTS.split()) <= in_scope - omitted


def test_every_action_is_handled_somewhere():
    assert {*SHARED, *(action for view in VIEWS for action in declared_handlers(view))} == KEYS.keys()


@pytest.mark.anyio
async def test_the_workspace_installs_each_shared_handler_once(engine):
    assert sorted(Workspace(engine).context.shared_handlers) == sorted(SHARED)


@pytest.mark.parametrize("owner", [View, *descendants(View), *descendants(ActionGroup)])
def test_no_handler_lacks_its_decorator(owner):
    methods = {member for name, member in vars(owner).items() if name.startswith("do_")}
    assert methods <= set(declared_handlers(owner).values())


def test_a_handler_for_an_unknown_action_is_an_error():
    with pytest.raises(LookupError, match="fly"):
        handles("fly")


@pytest.mark.parametrize(
    ("action", "selected", "targets", "reason"),
    [
        ("help", None, [], ""),
        ("logs", None, [], "No session is selected; o opens one."),
        ("attach", FINISHED, [LIVE, FINISHED], "web has finished; F2 resumes it."),
        ("send", FINISHED, [LIVE, FINISHED], ""),
        ("send", LIVE, [FINISHED], "web has finished; F2 resumes it."),
        ("remove", LIVE, [LIVE], "api is still running; x closes it."),
        ("remove", LIVE, [LIVE, FINISHED], ""),
    ],
)
def test_an_unavailable_key_gives_its_reason(action, selected, targets, reason):
    assert Keymap({"resume": "f2"}).refusal(action, ViewState(selected, targets)) == reason
