import time

import pytest

from tests.app.workspace.stage import Stage
from tests.support.rig import Rig


@pytest.fixture
def stage(engine):
    with pytest.MonkeyPatch.context() as patches:
        patches.setenv("AF_DEBUG", "1")
        yield Stage(engine, patches)
    time.tzset()


@pytest.fixture
def here(sandbox, engine):
    """The rig, for what is the same on every host."""
    return Rig(sandbox, engine, "local")
