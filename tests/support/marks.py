import pytest

# For a test whose subject is the same on any host.
local_only = pytest.mark.parametrize("rig", ["local"], indirect=True)
