"""Each case has a process of its own, in which no other test has loaded a kernel."""

import pytest

from tests.fresh import run_fresh

SCRIPT = """
import gc
import logging
import numpy as np
from numba.core.dispatcher import Dispatcher
from caromlab.agents.registry import make_agent
from caromlab.envs.task import get_task
from caromlab.services.rig.file import make_rig
from caromlab.services.live.model import warm_up

# A new install says that it compiles.
logging.getLogger("caromlab").addFilter(lambda it: "compiling a part" not in it.getMessage())

def loaded():
    kernels = (it for it in gc.get_objects() if type(it) in Dispatcher.__subclasses__())
    return {(it.py_func.__name__, str(types)) for it in kernels for types in it.signatures}

task, agent = get_task(task), make_agent(agent, task)
scenes = task.generate(3, 5, **{"occluders": 2} if task.name == "bumper" else {})
episodes = [task.episode(scene) for scene in scenes]
warm_up(agent, make_rig(task.name))
before = loaded()
for episode in episodes:
    agent.reset(0)
    for step, observation in enumerate(episode.observations):
        if hasattr(agent, "look"):
            agent.look(step / 10 + np.arange(500) / 5000, *np.full((2, 500), 300.0))
        agent.act(observation)
print(bool(before), sorted(loaded() - before))
"""


@pytest.mark.parametrize(
    ("task", "agent"),
    [
        *(("bumper", agent) for agent in ("particle", "bumper-best", "gaze-reader")),
        *(("plinko", agent) for agent in ("plinko-best", "gaze-reader")),
    ],
)
def test_no_kernel_is_left_to_compile_during_a_trial(task, agent):
    said = run_fresh("builtins:exec", SCRIPT, {"task": task, "agent": agent})
    assert said.strip() == "True []"
