"""Sending alerts with no workspace."""

import pytest

from agentfactory.core.alerts.dispatcher import AlertDispatcher
from agentfactory.core.model.errors import AfError
from tests.support.rig import Rig

pytestmark = pytest.mark.anyio


async def test_of_two_dispatchers_one_runs_the_command(sandbox, engine):
    session, commands = await Rig(sandbox, engine, "local").open("cat", name="api"), []
    engine.settings.notify.command = 'echo "about $AF_ALERT_NAME" >&2; exit 3'
    for _ in range(2):
        await AlertDispatcher(engine, commands.append).dispatch(session)
    [command] = commands
    with pytest.raises(AfError, match=r"exit code 3\. about api"):
        await command
