import math

import numpy as np

from caromlab.envs.engine.jit import inline, kernel


@inline
def extremes(a, b):
    return min(a, b), max(a, b), int(b)


@kernel
def factorial(n, says=False):
    if says and n == 5:
        print("at", (n,))
    return 1 if n < 2 else n * factorial(n - 1, says)


@kernel
def caller(a, b):
    return extremes(a, b), factorial(5, says=b < 0)


def test_functions_that_a_kernel_calls_work_as_in_python(capsys):
    for a in (2.5, -7.5, math.nan):
        np.testing.assert_equal(caller(a, -3.9), ((min(a, -3.9), max(a, -3.9), -3), 120))
    assert capsys.readouterr().out == "at (5,)\n" * 3
