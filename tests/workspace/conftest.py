import time

import pytest

from tests.workspace.stage import Stage


@pytest.fixture
def stage(engine):
    with pytest.MonkeyPatch.context() as patches:
        patches.setenv("AF_DEBUG", "1")
        yield Stage(engine, patches)
    time.tzset()
