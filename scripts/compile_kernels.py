"""Compile the usual kernels now, so that no later command has to wait for the compiler."""

import gymnasium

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


if __name__ == "__main__":
    main()
