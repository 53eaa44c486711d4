from contextlib import contextmanager

import pytest

from caromlab.agents.bench import arena, child, suites
from tests.studies import study


class SameProcess:
    """A sandbox without the cost of a process, for agents that neither die nor hang."""

    alive = True

    def __init__(self):
        self._agents = {}

    def play(self, request, timeout_s):
        return child._serve(request, self._agents, lambda sign: None)

    def close(self):
        pass


@pytest.fixture(scope="session")
def in_process():
    @contextmanager
    def patched():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(arena, "Sandbox", SameProcess)
            patch.setattr("caromlab.agents.scoring.ceilings.SPLITS", 10)
            yield

    return patched


@pytest.fixture
def here(in_process, tmp_path, monkeypatch):
    """Agents play in this process, and commands run in an empty folder."""
    monkeypatch.chdir(tmp_path)
    with in_process():
        yield


@pytest.fixture
def studies(data, monkeypatch):
    """Each study is read only once."""
    monkeypatch.setattr(suites, "load_study", study)
