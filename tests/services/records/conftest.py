import pytest

from tests.recordings import record, session
from tests.services.records.small_study import SECRET, record_study


@pytest.fixture(scope="session")
def known(tmp_path_factory):
    """The recording of `tests.recordings.session`. Copy it before changing it."""
    return record(tmp_path_factory.mktemp("known") / "known.sqlite", session())


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """The folder of `small_study.record_study`."""
    return record_study(tmp_path_factory.mktemp(SECRET))
