import time

import pytest

from tests.app.workspace.fake_fleet import FakeFleet
from tests.support.rig import Rig


@pytest.fixture
def fake_fleet(engine):
    with pytest.MonkeyPatch.context() as patches:
        patches.setenv("AF_DEBUG", "1")
        yield FakeFleet(engine, patches)
    time.tzset()


@pytest.fixture
def here(sandbox, engine):
    """A rig on this machine only, for behaviour that does not depend on the host."""
    return Rig(sandbox, engine, "local")
