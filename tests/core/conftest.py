import contextlib

import pytest

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from tests.support.relay import Relay
from tests.support.remote import CLIENT, Remote
from tests.support.rig import Rig


@pytest.fixture
def client():
    """What af logs in with. `on_both_clients` runs a test with each."""
    return CLIENT


@pytest.fixture
def add_remote(sandbox, client):
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(
            Remote(sandbox, *args, **{"client": client} | options)
        )


@pytest.fixture
def remote(add_remote):
    return add_remote("box")


@pytest.fixture
def relay(remote):
    with Relay(remote.port) as made:
        remote.reach_by(made.port)
        yield made


@pytest.fixture
async def rig_on(sandbox):
    """Makes a new engine, with the config as it is by then, for tests of one remote."""
    async with contextlib.AsyncExitStack() as stack:

        async def make(remote, prompter=None):
            engine = await stack.enter_async_context(Engine(load_settings()[0], prompter=prompter))
            return Rig(sandbox, engine, remote.name, remote)

        yield make


@pytest.fixture
async def box(rig_on, remote, relay):
    """A rig whose link goes through `relay`."""
    return await rig_on(remote)


@pytest.fixture
def here(sandbox, engine):
    """A rig on this machine only, for behaviour that does not depend on the host."""
    return Rig(sandbox, engine, "local")
