"""Record the episodes that pin each environment's version.

    python scripts/golden_episodes.py

It adds those of new ids, and leaves the others. If the episodes of a released id change,
give the id a new version.
"""

import itertools
import json
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from caromlab.envs import ENVIRONMENTS

FILE = Path(__file__).parents[1] / "tests" / "envs" / "golden.json"
CASES = {
    "train": {},
    "hard test": {"split": "test", "difficulty": "hard"},
    "ood": {"split": "ood"},
    "default": {"scenes": "default"},
    "pixels": {"obs_type": "pixels"},
}
EPISODES = 2


def record(env_id: str, case: str) -> list[dict[str, Any]]:
    """For each episode: its first and mean observation, each reward, and the last info."""
    env = gymnasium.make(env_id, **CASES[case])
    episodes, response = [], env.unwrapped.game.response
    for number in range(EPISODES):
        seen, rewards, ended = [env.reset(seed=None if number else 2013)[0]], [], False
        while not ended:
            action = response.action_of((-1 - len(rewards)) % len(response.outcomes))
            observation, reward, ended, _, info = env.step(action)
            seen.append(observation)
            rewards.append(round(reward, 5))
        first, mean = _numbers(seen[0]), _numbers(np.mean(seen, axis=0))
        told = {
            key: np.round(value, 5).tolist() if np.ndim(value) else value
            for key, value in info.items()
        }
        episodes.append({"first": first, "mean": mean, "rewards": rewards, "info": told})
    return episodes


def _numbers(observation: NDArray[Any]) -> list[float]:
    """An image is cut down to the means of 4 x 4 blocks, and a long row to a sample."""
    if observation.ndim == 3:
        observation = observation.reshape(4, 21, 4, 21, 3).mean(axis=(1, 3)).ravel() / 2550
    observation = observation[:: 37 if len(observation) > 1000 else 1]
    return observation.astype(float).round(5).tolist()


if __name__ == "__main__":
    golden = json.loads(FILE.read_text())
    for env_id, case in itertools.product(ENVIRONMENTS, CASES):
        if (key := f"{env_id} {case}") not in golden:
            golden[key] = record(env_id, case)
    lines = [f'"{key}": {json.dumps(each, separators=(",", ":"))}' for key, each in golden.items()]
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
