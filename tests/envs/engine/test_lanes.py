import math

import numpy as np
import pytest

from caromlab.envs.engine.lanes import exp32, log32


def test_the_log_and_the_exponential_are_as_near_to_numpys_as_they_say():
    powers = np.linspace(-80, 80, 2001, dtype=np.float32)
    assert [*map(exp32, powers)] == pytest.approx(np.exp(powers.astype(float)), rel=1e-5, abs=0)
    values = np.geomspace(1e-4, 1e4, 2001, dtype=np.float32)
    assert [*map(log32, values)] == pytest.approx(np.log(values.astype(float)), abs=1e-6)


@pytest.mark.parametrize(("power", "clipped"), [(math.inf, 80), (-1e9, -80), (math.nan, -80)])
def test_the_exponential_stays_finite_and_positive(power, clipped):
    assert exp32(np.float32(power)) == pytest.approx(math.exp(clipped), rel=1e-5, abs=0)
