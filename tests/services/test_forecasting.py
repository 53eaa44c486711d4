"""`forecast`: each belief uses only that person's earlier trials."""

import json
import math

import numpy as np
import polars as pl
import pytest

from caromlab.agents.data.dataset import from_actions, without_responses
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import save_scenes
from caromlab.envs.task import get_task
from caromlab.services.datasets import load_data
from caromlab.services.forecasting import forecast
from tests.studies import study

WORLDS = get_task("plinko").generate(3, 7)


class Counter:
    """Believes in each outcome by how often the person has given it, from one of each."""

    def __init__(self):
        self.counts = np.ones(3)

    def act(self, observation):
        return self.counts / self.counts.sum()

    def learn(self, observations, outcomes, rt_s):
        self.counts[outcomes[-1]] += 1


class Instructed:
    """Rates by the question that it is told, as a language model does."""

    def instruct(self, cues):
        self.rating = {"outcome": 0.0, "counterfactual": 1.0}.get(cues[0].condition, 0.5)

    def act(self, observation):
        return self.rating


def test_an_agent_is_told_the_question_of_each_trial():
    clips = get_task("collision").generate(1)
    rows = {"participant": ["a", "b"], "scene": clips[0].name, "response": 0.5}
    data = load_data(rows | {"question": ["outcome", "counterfactual"]}, clips)
    assert forecast(Instructed, data).beliefs["mean"].to_list() == pytest.approx([0, 1], abs=0.05)


def plinko(**columns):
    rows = {"participant": list("aaab"), "scene": [WORLDS[i].name for i in (0, 1, 2, 0)]}
    return load_data(rows | {"response": [1, 1, 3, 2]} | columns, WORLDS)


@pytest.mark.parametrize("task", ["plinko", "bumper"])
def test_no_belief_depends_on_its_own_trial_on_a_later_one_or_on_another_person(task):
    task, random = get_task(task), np.random.default_rng(0)
    scenes = task.generate(3, 7)
    scene = without_responses("", task, scenes).scene_of_row
    actions = random.integers(3, size=(2, len(scene)))
    times = random.uniform(500, 5000, actions.shape)

    def beliefs(changed):
        given = np.where(changed, (actions + 1) % 3, actions), np.where(changed, 3 * times, times)
        found = forecast("personal", from_actions("", task, scenes, "ab", *given)).beliefs
        return found.filter(participant="b").select("^p(_.*|\\d)$").to_numpy()

    original, person_a = beliefs(False), np.array([[True], [False]])
    assert np.array_equal(beliefs(person_a), original)
    for trial in range(3):
        differs = (beliefs(person_a | (scene >= trial)) != original).any(axis=1)
        assert differs.tolist() == (scene > trial).tolist()


@pytest.mark.parametrize("agent", [Counter, Counter()])
def test_your_own_agent_starts_afresh_for_each_person_and_follows_the_column_order(agent):
    result = forecast(agent, plinko(order=[3, 1, 2, 1]))
    assert result.beliefs["scene"].to_list() == [WORLDS[i].name for i in (1, 2, 0, 0)]
    assert result.beliefs["p1"].to_list() == pytest.approx([1 / 3, 2 / 4, 2 / 5, 1 / 3])
    assert result.log_loss == pytest.approx(-math.log(1 / 3 * 1 / 4 * 2 / 5 * 1 / 3) / 4)
    assert getattr(agent, "counts", np.ones(3)).tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "columns",
    [
        {"Order": ["030", "010", "020", "010"]},
        {"order": [3.0, 1.0, 2.0, 1.0]},
        {"trial": [3, 1, 2, 1], "order": [2, 2, 2, 1]},
        {"trial_index": [1, 1, 2, 1], "session": [2, 1, 1, 1]},
        {"order": [3, 1, 2, None], "practice": [False, False, False, True]},
    ],
)
def test_trials_are_put_in_order_by_their_numbers_as_people_write_them(columns):
    beliefs = forecast(Counter, plinko(**columns)).beliefs.filter(participant="a")
    assert beliefs["scene"].to_list() == [WORLDS[i].name for i in (1, 2, 0)]


@pytest.mark.parametrize("order", [[2, 1, 2, 1], [3, None, 2, 1]])
def test_numbers_that_are_repeated_or_missing_leave_the_order_of_the_rows_and_a_note(order):
    data = plinko(order=order)
    assert data.trials["order"].to_list() == [1, 2, 3, 1]
    assert data.notes[0].endswith("the column order lacks a number or repeats one: for a.")


@pytest.mark.parametrize(
    "columns", [{"response": [None, 1, 3, 2]}, {"practice": [True, False, False, False]}]
)
def test_a_trial_that_does_not_count_is_neither_predicted_nor_learnt(columns):
    beliefs = forecast(Counter, plinko(**columns)).beliefs
    assert beliefs["p1"].to_list() == pytest.approx([1 / 3, 2 / 4, 1 / 3])


def test_each_trial_is_shown_in_its_own_condition():
    hears = forecast(
        lambda observation: [0.6, 0.2, 0.2] if observation[2] else [0.2, 0.2, 0.6],
        plinko(condition=["vision", "sound", "vision", "sound"]),
    )
    assert hears.beliefs["p1"].to_list() == pytest.approx([0.2, 0.6, 0.2, 0.6])


def test_an_agent_that_is_certain_gives_no_response_a_probability_of_0():
    assert forecast(lambda observation: 0, plinko()).beliefs["p3"].min() > 0


def test_what_learn_returns_is_checked():
    class Chatty(Counter):
        def learn(self, observations, outcomes, rt_s):
            return "done"

    with pytest.raises(InputError, match=f"for a, on the scene {WORLDS[0].name}: learn returns"):
        forecast(Chatty, plinko())


def test_the_command_writes_the_beliefs_whose_log_loss_it_prints(cli, tmp_path):
    save_scenes(get_task("plinko"), WORLDS, tmp_path / "worlds")
    plinko().trials.select("participant", "scene", "response").write_csv(tmp_path / "in.csv")
    given = "forecast", "personal", tmp_path / "in.csv", "--scenes", tmp_path / "worlds", "--out"
    printed = json.loads(cli(*given, tmp_path / "out.csv", "--json").out)
    written = pl.read_csv(tmp_path / "out.csv")
    assert written.columns == ["participant", "scene", "p1", "p2", "p3"]
    chances = written.drop("participant", "scene").to_numpy()[range(4), [0, 0, 2, 1]]
    assert printed["log_loss"] == pytest.approx(-np.log(chances).mean())
    assert cli(*given, tmp_path / "in.csv", "--overwrite").code == 1


def test_jtap2025_is_in_the_order_of_its_sessions_and_counts_alone_are_refused(data):
    first = forecast("random", study("jtap2025").select_people(["1"]))
    assert first.beliefs.columns == ["participant", "scene", "time_s", "p_red", "p_green", "p_none"]
    ids = [
        pl.read_csv(data / "jtap2025" / name / "human_data.csv", n_rows=1)["trial_id"].item()
        for name in first.trials["scene"]
    ]
    assert ids == sorted(ids)
    with pytest.raises(InputError, match="only counts"):
        forecast("personal", study("bumper2016"))
