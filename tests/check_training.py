"""The Stable-Baselines3 tutorial. It trains, so it runs only when named:

pytest tests/check_training.py
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from tests.docs_runner import commands, run_page
from tests.envs.playing import BUMPER, each_id, each_obs_type, make

PAGE = Path(__file__).parents[1] / "docs/guides/train-an-agent.md"


@pytest.mark.timeout(900)
def test_the_tutorial_s_agent_clearly_beats_the_random_one(data, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # On a busy machine, torch's threads only wait.
    run_page(PAGE)
    subprocess.run([sys.executable, "train.py"], check=True)
    (bench,) = (words for words in commands(PAGE.read_text(), r"\$ ") if words[0] == "bench")
    assert cli(*bench).code == 0
    suites = json.loads(Path("board/results.json").read_text())["suites"]
    assert len(suites) == 3
    for suite in suites.values():
        assert suite["reference"] == "random"
        assert suite["agents"]["my_agent:Trained"]["minus_reference"]["accuracy"]["low"] > 0.1


@each_id
@each_obs_type
@pytest.mark.filterwarnings(
    "error", "ignore:We recommend you to use a symmetric", "ignore:Your action space has dtype"
)
def test_the_checker_has_nothing_to_say_and_ppo_runs(env_id, obs_type):
    check_env(make(env_id, obs_type=obs_type))
    policy = {"state": "MlpPolicy", "pixels": "CnnPolicy"}[obs_type]
    envs = make_vec_env(env_id, env_kwargs={"obs_type": obs_type})
    assert PPO(policy, envs, n_steps=64, n_epochs=1).learn(64).num_timesteps == 64


def test_a_spawned_worker_finds_the_id():
    spawn = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "spawn"}}
    envs = make_vec_env(f"caromlab.envs:{BUMPER}", seed=0, **spawn)
    assert (envs.reset()[0] == make(BUMPER).reset(seed=0)[0]).all()
    envs.close()
