"""Compile the usual kernels now, so that no later command has to wait for the compiler."""

from typing import Any

import gymnasium
import numpy as np

from caromlab import gaze_map, get_task, interpret_gaze, label_gaze
from caromlab.agents.data.analysis import TaskAnalysis, analyses
from caromlab.agents.data.dataset import from_actions
from caromlab.agents.fitting.fit import fit_agent
from caromlab.agents.predict import predict
from caromlab.agents.registry import make_agent
from caromlab.envs import bumper, plinko
from caromlab.envs.canvas import Canvas
from caromlab.envs.task import Task
from caromlab.services.live.model import warm_up
from caromlab.services.rig.file import make_rig


def compile_environments(task: Task[Any]) -> None:
    picture = task.draw(task.generate(1)[0], path=True)
    Canvas(picture, 100).frame(picture.ball_at)
    for env_id in task.env_id, *task.other_env_ids:
        for obs_type in "state", "pixels":
            env = gymnasium.make(env_id, obs_type=obs_type)
            env.reset(seed=0)
            env.step(env.action_space.sample())


def compile_models(analysis: TaskAnalysis) -> None:
    """Run each model as an analysis does, and as a session does."""
    task = analysis.task
    scenes, rig = task.generate(1), make_rig(task.name)
    analysis.difficulty(scenes)
    for agent in analysis.agents:
        predict(agent, task, scenes, traces=True)
        predict(agent, task, scenes)
        warm_up(make_agent(agent, task.name), rig)


def compile_simulations() -> None:
    """Call what users call to simulate a scene, and what only a fit or a report calls."""
    worlds, (table,) = plinko.generate(3), bumper.generate(1)
    plinko.simulate_drops(worlds[0], 1, 1)
    bumper.simulate_paths(table, 0.0, 1, engine="pymunk")
    answers = np.array([[0, 1, 2]])
    fit_agent("uniform", from_actions("", get_task("plinko"), worlds, ["1"], answers, 1 + answers))


def compile_gaze() -> None:
    long_s = np.arange(200_000) / 1000  # A short recording is labelled without numba.
    label_gaze(long_s, long_s, long_s)
    clip, time_s = get_task("collision").generate(1)[0], np.arange(300) / 30
    interpret_gaze(clip, time_s, 100 * time_s, 50 * time_s)
    gaze_map(clip, 1.0, question="causal")


def main() -> None:
    for analysis in analyses():
        compile_environments(analysis.task)
        compile_models(analysis)
    compile_simulations()
    compile_gaze()


if __name__ == "__main__":
    main()
