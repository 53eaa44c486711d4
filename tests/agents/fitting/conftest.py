import numpy as np
import pytest

from caromlab.agents.data.dataset import from_actions
from caromlab.envs.splits import split_scenes
from caromlab.envs.task import get_task


@pytest.fixture(scope="session")
def layout():
    """Make the frame of a study, to be filled with simulated people."""

    def make(name, scenes, people):
        task, chosen = get_task(name), split_scenes(name, "test", scenes)
        shape = people, sum(len(task.episode(scene).time_s) for scene in chosen)
        ids = [str(number + 1) for number in range(people)]
        rt_ms = np.ones(shape) if shape[1] == scenes else None
        return from_actions("study", task, chosen, ids, np.zeros(shape), rt_ms)

    return make
