import numba
import numpy as np
import pytest

from caromlab.envs.draws import uniform
from caromlab.envs.engine.interpreter import python_allowed, same_in_python
from caromlab.envs.engine.jit import kernel


def mean_draw(count):
    total = 0.0
    for counter in range(count):
        total += uniform(np.uint64(1), counter)
    return total / count


@pytest.fixture
def job(tmp_path, monkeypatch):
    """A kernel that has no stored code."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return same_in_python(kernel(mean_draw))


@pytest.mark.parametrize(("count", "mean"), [(100_000, 0.5), (0, np.nan)])
def test_a_job_is_compiled_if_it_is_large_or_python_cannot_do_it(job, count, mean):
    with python_allowed():
        small = job(10)
        assert not job.signatures
        assert job(count) == pytest.approx(mean, abs=0.01, nan_ok=True)
    assert job.signatures
    assert job(10) == small


def test_without_permission_a_small_job_is_compiled_too(job):
    job(1)
    assert job.signatures
