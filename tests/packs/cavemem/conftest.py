import pytest

from support.cavemem import Recorded, enable


@pytest.fixture
def session(project):
    return Recorded(enable(project))


@pytest.fixture
def store_file(home):
    (home / ".cavemem").mkdir()
    return home / ".cavemem" / "memory.db"
