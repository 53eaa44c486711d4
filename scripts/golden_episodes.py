"""Record the episodes that pin each environment's version.

    python scripts/golden_episodes.py

Run it only for a new id. If the episodes of a released id change, give the id a new version.
"""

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
    episodes, count = [], env.action_space.n
    for number in range(EPISODES):
        seen, rewards, ended = [env.reset(seed=None if number else 2013)[0]], [], False
        while not ended:
            observation, reward, ended, _, info = env.step((-1 - len(rewards)) % count)
            seen.append(observation)
            rewards.append(round(reward, 5))
        first, mean = _numbers(seen[0]), _numbers(np.mean(seen, axis=0))
        episodes.append({"first": first, "mean": mean, "rewards": rewards, "info": info})
    return episodes


def _numbers(observation: NDArray[Any]) -> list[float]:
    """An image is cut down to the means of 4 x 4 blocks."""
    if observation.ndim == 3:
        observation = observation.reshape(4, 21, 4, 21, 3).mean(axis=(1, 3)).ravel() / 2550
    return observation.astype(float).round(5).tolist()


if __name__ == "__main__":
    lines = [
        f'"{env_id} {case}": {json.dumps(record(env_id, case), separators=(",", ":"))}'
        for env_id in ENVIRONMENTS
        for case in CASES
    ]
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
