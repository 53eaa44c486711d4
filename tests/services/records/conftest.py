import pytest

from tests.recordings import record, session


@pytest.fixture(scope="session")
def known(tmp_path_factory):
    """The recording of `tests.recordings.session`. Copy it before changing it."""
    return record(tmp_path_factory.mktemp("known") / "known.sqlite", session())
