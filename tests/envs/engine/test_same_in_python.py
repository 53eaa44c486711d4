import os

import numba
import numpy as np

from caromlab.envs.engine.interpreter import python_allowed
from tests.fresh import run_fresh


def small_jobs():
    """A result of each kernel that is `same_in_python`, with all of its digits."""
    from caromlab.agents.plinko import bandit, glances, looks
    from caromlab.agents.plinko.kde import COLUMNS, kernel_table
    from caromlab.envs import bumper, draws, plinko
    from caromlab.envs.bumper.task import TASK
    from caromlab.envs.plinko.batches import keys_of_run
    from caromlab.envs.plinko.difficulty import Estimator, match

    yield draws.uniform(draws.Key(draws.run_key(2**63 - 1, 5, 7)), 3)
    yield keys_of_run(1, 2**55, *np.array([[0, 7], [2, 1], [0, 99]])).tolist()
    for table in [*bumper.generate(6, 3), *bumper.generate(1, 3, occluders=1)]:
        path = bumper.true_trajectory(table)
        yield table, path.knots.tolist(), path.at(0.7), TASK.episode(table).observations.tolist()
    tally, masses, bumps = np.ones((8, 3)), np.ones(COLUMNS, np.float32), kernel_table(23.0)
    for number, world in enumerate(plinko.generate(60, 3, jitter=40, radius=61.7)):
        row = plinko.observe(world, plinko.world.CONDITIONS[number % 3])
        bandit.count_drop(tally, bumps, bandit.Rules(9.1, 0.1, 0.7), row, 1, 7 * number, 2)
        bandit.add_mass(masses, bumps, 9.1, 7 * number)
        yield world, row.tolist(), match(row, 351.3, 2, Estimator()), bandit.reward(tally, 1)
    yield masses.tolist()
    rng = np.random.default_rng(5)
    for ball_x in *rng.uniform(100, 600, 6), np.nan:
        final_x, bumps = rng.uniform(100, 600, (2, 3, 40, 1)), rng.integers(4, size=(2, 3, 40, 1))
        seen = final_x, bumps, np.zeros((2, 3, 1, 1)), [ball_x], [0]
        drops = glances.Glances._make(np.array(it, np.float32) for it in seen)
        policy = looks.policy(glances.PlinkoBestParams(soft_choice=bool(ball_x > 300)), drops)
        costs = rng.random((len(looks.STATES), 1), np.float32)
        yield [it.tolist() for it in looks.endings(policy, costs)], looks.step(policy, 9, 0)


def print_without_stored_code(folder):
    os.environ["NUMBA_CACHE_DIR"] = numba.config.CACHE_DIR = str(folder)
    with python_allowed():
        print(*small_jobs(), sep="\n")


def test_small_jobs_compile_nothing_and_give_the_same_bits(tmp_path):
    printed = run_fresh(f"{__name__}:print_without_stored_code", tmp_path)
    assert not list(tmp_path.rglob("*.kernel"))
    assert printed.splitlines() == list(map(str, small_jobs()))
