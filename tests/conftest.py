import contextlib
import os

import pytest
from hypothesis import HealthCheck, settings

from agentfactory.core.config.loader import load_settings
from agentfactory.core.fleet.engine import Engine
from tests.support.remote import Remote
from tests.support.repository import Repository
from tests.support.rig import Rig
from tests.support.sandbox import Sandbox

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def sandbox(monkeypatch):
    """A sandbox that this process is inside as well."""
    with Sandbox() as box:
        for name in list(os.environ):
            if not name.startswith("PYTEST_"):
                monkeypatch.delenv(name)
        for name, value in box.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(box.work)
        yield box


@pytest.fixture
def repo(sandbox):
    """The sandbox's working folder, as a repository with one commit."""
    return Repository.create(sandbox.work)


@pytest.fixture
async def engine(sandbox):
    async with Engine(load_settings()[0]) as opened:
        yield opened


@pytest.fixture(params=["local", "ssh"])
async def rig(request, sandbox):
    """The engine, once for each kind of host."""
    with Remote(sandbox, "ssh") if request.param == "ssh" else contextlib.nullcontext() as remote:
        async with Engine(load_settings()[0]) as opened:
            yield Rig(sandbox, opened, request.param, remote)
