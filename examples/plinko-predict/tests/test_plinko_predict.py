"""The installed plug-in, through the calls and commands that a user would make."""

import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import polars as pl
import pytest
from gymnasium.utils.env_checker import check_env

import caromlab as cl
from caromlab.envs.plinko import true_drop

TASK = cl.get_task("plinko-predict")


def caromlab(*arguments, folder):
    command = [sys.executable, "-m", "caromlab.services", *map(str, arguments)]
    environment = os.environ | {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_environment_pays_for_the_place_where_pymunk_lands():
    env = gymnasium.make("caromlab.envs:caromlab/PlinkoPredict-v0").unwrapped
    check_env(env, skip_render_check=True)
    rewards = []
    for seed in range(20):
        env.reset(seed=seed)
        landing_x = true_drop(env.scene.world(), engine="pymunk").final_x
        rewards.append(env.step(TASK.response.nearest([landing_x, 125]))[1])
    assert np.median(rewards) > 0.99


def test_an_observation_tells_the_hole_and_nothing_of_the_landing():
    scene = TASK.generate(1, seed=0)[0]
    episodes = [TASK.episode(TASK.scene_type("a", scene.obstacles, hole)) for hole in (1, 2, 3)]
    rows = np.concatenate([episode.observations for episode in episodes])
    assert rows[:, :3].tolist() == np.eye(3).tolist()
    assert (rows[:, 3:] == rows[0, 3:]).all()


def test_a_bad_scene_file_is_refused(tmp_path):
    (file,) = cl.save_scenes(TASK, TASK.generate(1), tmp_path)
    file.write_text(json.dumps(json.loads(file.read_text()) | {"hole": 4}))
    with pytest.raises(cl.InputError, match="there is no hole 4"):
        cl.load_scenes(file)


def test_simulation_beats_the_baselines_on_the_benchmark(tmp_path):
    caromlab(
        "bench", "noisy-simulation", "--suite", "plinko-predict-test", "--out", ".", folder=tmp_path
    )
    standing = cl.bench(["noisy-simulation"], suites=["plinko-predict-test"]).standings
    assert list(standing["plinko-predict-test-v1"].entries) == [
        "noisy-simulation",
        "straight-down",
        "random",
    ]
    assert "noisy-simulation" in (tmp_path / "leaderboard.html").read_text(encoding="utf-8")


def test_a_fit_recovers_the_unsteadiness_of_simulated_clicks(tmp_path):
    scenes, random = TASK.generate(20, seed=1), np.random.default_rng(0)
    cl.save_scenes(TASK, scenes, tmp_path / "scenes")
    agent = cl.make_agent("noisy-simulation", TASK.name, {"click_sd": 45})
    rows = []
    for scene in scenes:
        agent.reset(0)
        belief = agent.act(TASK.episode(scene).observations[0]).belief
        rows += [(f"p{n}", scene.name, *TASK.response.sample(belief, random)) for n in range(30)]
    columns = ["participant", "scene", "response_x", "response_y"]
    pl.DataFrame(rows, columns, orient="row").write_csv(tmp_path / "clicks.csv")
    options = "--scenes", "scenes", "--hold", "drop_sd", "--hold", "collision_sd", "--starts", 1
    fit = caromlab("fit", "noisy-simulation", "clicks.csv", *options, "--json", folder=tmp_path)
    assert json.loads(fit)["params"]["click_sd"] == pytest.approx(45, rel=0.15)


def test_the_demo_runs(tmp_path):
    printed = caromlab("demo", "--task", TASK.name, "--headless", "--trials", 2, folder=tmp_path)
    assert "2 of 2 trials" in printed


def test_a_session_goes_from_the_rig_to_tables_a_report_and_a_fit(tmp_path):
    caromlab("rig", TASK.name, "--out", "rig.toml", folder=tmp_path)
    rig = tmp_path / "rig.toml"
    rig.write_text(rig.read_text().replace("# trials = 20", "trials = 3"))
    caromlab("run", "rig.toml", "--participant", "p1", "--simulate", folder=tmp_path)
    caromlab("verify", "recordings/p1.sqlite", folder=tmp_path)
    caromlab("export", "recordings/p1.sqlite", "--out", "tables", folder=tmp_path)

    trials = pl.read_csv(tmp_path / "tables/trials.csv").filter("counted")
    landings = {
        scene.name: scene.world().ball_x for scene in cl.load_scenes(tmp_path / "tables/scenes")[1]
    }
    assert trials["answer_x"].to_list() == pytest.approx(
        [landings[name] for name in trials["scene"]]
    )
    assert (len(trials), trials["response_x"].is_between(75, 625).all()) == (3, True)
    predictions = cl.load_recording(tmp_path / "recordings").predictions
    assert set(predictions["model"]) == {"noisy-simulation", "straight-down"}

    assert "noisy-simulation" in caromlab("report", "recordings", folder=tmp_path)
    caromlab(
        "fit", "straight-down", "recordings", "--starts", 1, "--out", "fit.json", folder=tmp_path
    )
    assert json.loads((tmp_path / "fit.json").read_text())["simulated"]


def test_the_guide_s_examples_run(tmp_path):
    root = Path(__file__).parents[3]
    command = [sys.executable, root / "tests/docs_runner.py", root / "docs/guides/add-a-task.md"]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
