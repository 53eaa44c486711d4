"""Compile the usual kernels now, so that no later command has to wait for the compiler."""

import gymnasium
import numpy as np

from caromlab import gaze_map, get_task, interpret_gaze, label_gaze
from caromlab.agents.data.analysis import analyses
from caromlab.agents.predict import predict
from caromlab.envs.canvas import Canvas


def main() -> None:
    for analysis in analyses():
        task = analysis.task
        scenes = task.generate(1)
        picture = task.draw(scenes[0], path=True)
        Canvas(picture, 100).frame(picture.ball_at)
        for env_id in task.env_id, *task.other_env_ids:
            for obs_type in "state", "pixels":
                env = gymnasium.make(env_id, obs_type=obs_type)
                env.reset(seed=0)
                env.step(env.action_space.sample())
        for agent in analysis.agents:
            predict(agent, task, scenes)
    long_s = np.arange(200_000) / 1000  # A short recording is labelled without numba.
    label_gaze(long_s, long_s, long_s)
    clip, time_s = get_task("collision").generate(1)[0], np.arange(300) / 30
    interpret_gaze(clip, time_s, 100 * time_s, 50 * time_s)
    gaze_map(clip, 1.0, question="causal")


if __name__ == "__main__":
    main()
