"""What holds for every agent that a task offers."""

import numpy as np
import pytest

from caromlab.agents.agent import run_episode
from caromlab.agents.data.analysis import get_analysis
from caromlab.agents.registry import make_agent
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task, task_names

pytestmark = pytest.mark.parametrize(
    ("task", "name"),
    [(task, name) for task in task_names() for name in get_analysis(task).agents],
)


def episodes(task):
    task = get_task(task)
    return [task.episode(scene).observations[:15] for scene in task.generate(2, 5)]


def test_it_gives_an_action_and_a_distribution_and_leaves_the_observation_alone(task, name):
    rows, response = episodes(task)[0], get_task(task).response
    shown = rows.copy()
    for decision in run_episode(make_agent(name, task), shown, 0):
        assert decision.action in response.space()
        assert decision.belief.shape == (len(response.outcomes),)
        assert decision.belief.min() >= 0
        assert decision.belief.sum() == pytest.approx(1)
    assert np.array_equal(shown, rows)


def test_equal_seeds_give_equal_decisions_whatever_came_before(task, name):
    first, second = episodes(task)
    fresh, used = make_agent(name, task), make_agent(name, task)
    run_episode(used, first, 1)
    np.testing.assert_equal(
        *([it[:3] for it in run_episode(agent, second, 2)] for agent in (fresh, used))
    )


def test_what_is_no_observation_never_reaches_a_kernel(task, name):
    row = episodes(task)[0][0]
    for bad in (row[:-1], np.full_like(row, 7), np.r_[np.nan, row[1:]], np.r_[row[:-1], np.nan]):
        with pytest.raises(InputError, match="observation"):
            make_agent(name, task).act(bad)
