import numpy as np
import polars as pl
import pytest

from caromlab.agents.predict import predict
from caromlab.agents.registry import make_agent
from caromlab.envs.scene_files import save_scenes
from caromlab.envs.splits import split_scenes
from caromlab.envs.task import get_task


@pytest.mark.parametrize(("name", "agent"), [("plinko", "sequential"), ("bumper", "online")])
def test_predictions_depend_on_the_seed_and_not_on_threads_or_order(name, agent):
    task, scenes = get_task(name), split_scenes(name, "test", 6)
    threaded = predict(agent, task, scenes, seed=3)
    alone = predict(make_agent(agent, name), task, scenes[::-1], seed=3)
    for index in range(6):
        ours, theirs = threaded.scene_of_row == index, alone.scene_of_row == 5 - index
        np.testing.assert_array_equal(threaded.belief[ours], alone.belief[theirs])
    assert not np.array_equal(threaded.belief, predict(agent, task, scenes, seed=4).belief)


def test_an_agent_that_draws_from_numpy_is_seeded_and_leaves_no_mark():
    task, scenes = get_task("plinko"), split_scenes("plinko", "test", 20)
    before = np.random.get_state()[1].copy()
    first, again, other = (
        predict("tests.agents.outside_agents:guesses", task, scenes, seed).action.tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other
    np.testing.assert_array_equal(np.random.get_state()[1], before)


def run_command(cli, folder, name, *arguments):
    save_scenes(get_task(name), split_scenes(name, "test", 2), folder / "scenes")
    agent, *options = arguments
    return cli("predict", agent, folder / "scenes", "--out", folder / "p.csv", *options)


def test_plinko_columns_follow_the_holes(cli, tmp_path):
    agent = "tests.agents.outside_agents:constant"
    assert run_command(cli, tmp_path, "plinko", agent, "--set", "action=2").code == 0
    table = pl.read_csv(tmp_path / "p.csv")
    assert table.columns == ["scene", "p1", "p2", "p3", "log_effort"]
    assert table.rows() == [("test_0", 0, 0, 1, None), ("test_1", 0, 0, 1, None)]


def test_bumper_rows_run_from_a_tenth_of_a_second(cli, tmp_path):
    assert run_command(cli, tmp_path, "bumper", "tests.agents.outside_agents:constant").code == 0
    table = pl.read_csv(tmp_path / "p.csv")
    assert table.columns == ["scene", "time_s", "p_red", "p_green", "p_none"]
    assert table.rows()[:2] == [("test_0", 0.1, 1, 0, 0), ("test_0", 0.2, 1, 0, 0)]


def test_a_bad_action_names_the_scene_and_writes_nothing(cli, tmp_path):
    result = run_command(cli, tmp_path, "plinko", "tests.agents.outside_agents:out_of_range")
    assert result.code == 1
    assert "test_0: an action is a whole number from 0 to 2, not 3" in result.err
    assert not (tmp_path / "p.csv").exists()
