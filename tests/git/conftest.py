import pytest

from tests.git.repository import Repository


@pytest.fixture
def repo(sandbox):
    """The sandbox's working folder, as a repository with one commit."""
    return Repository.create(sandbox.work)
