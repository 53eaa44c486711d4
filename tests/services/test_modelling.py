"""The library's predict, fit, compare and bench, for every kind of agent and of response."""

import json
import pickle
import subprocess
import sys
import threading
from typing import Annotated

import msgspec
import numpy as np
import pytest

from caromlab.agents.agent import CountsSimulations, Decision, Free, HasNote, ReadsGaze
from caromlab.agents.bench import suites
from caromlab.agents.bench.results import peoples_skill
from caromlab.agents.data.analysis import Suite, TaskAnalysis
from caromlab.agents.data.dataset import from_actions
from caromlab.agents.loading.checked import AgentError
from caromlab.agents.loading.shipping import code_identity, pack
from caromlab.agents.registry import find_agent, label_agents, make_agent
from caromlab.agents.scoring.scores import score
from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import save_scenes
from caromlab.envs.task import get_task
from caromlab.services import leaderboard
from caromlab.services.benchmarking import bench
from caromlab.services.datasets import load_data
from caromlab.services.modelling import compare, fit, predict
from tests.toy_tasks import CHOICE, POINT, RATING, TOYS

PLACES = {
    "toy-choice": np.array([[-0.75], [-0.25], [0.25], [0.75]]),
    "toy-point": POINT.response.centres / (100, 50) - 1,
    "toy-rating": RATING.response.centres / 50 - 1,
}
ROW = np.zeros(2, np.float32)
each_toy = pytest.mark.parametrize("task", TOYS, ids=lambda task: task.name)


def blur(observation, sd: Annotated[float, Free(0.05, 1, log=True)] = 0.6, task="toy-point"):
    places = PLACES[task]
    odds = np.exp(-np.square(places - observation[: places.shape[1]]).sum(axis=1) / (2 * sd**2))
    return odds / odds.sum()


def click(observation):
    return (observation.astype(float) + 1) * (100, 50)


def people_on(task, sd=0.25):
    scenes, random = task.generate(12), np.random.default_rng(0)
    beliefs = [blur(task.episode(scene).observations[0], sd, task.name) for scene in scenes]
    outcomes = np.array([random.choice(len(p), 40, p=p) for p in beliefs]).T
    return from_actions("toys", task, scenes, [f"p{i}" for i in range(40)], outcomes)


@each_toy
def test_a_fit_recovers_the_spread_and_is_an_agent(task, tmp_path):
    data = people_on(task)
    found = fit(blur, data, settings={"task": task.name}, starts=1, jobs=1)
    assert found.to_frame()["value"][0] == pytest.approx(0.25, rel=0.15)
    found.save(tmp_path / "blur.json")
    by_hand = predict(blur, data.scenes, settings=found.params)
    assert predict(found, data).equals(by_hand)
    assert predict(tmp_path / "blur.json", data).equals(by_hand)
    assert not predict(blur, data, settings={"task": task.name}).equals(by_hand)
    assert len(repr(found)) < 100


@each_toy
def test_a_comparison_prefers_the_true_model_to_chance(task):
    agents, settings = {"<b>": blur, "chance": "random"}, {"<b>:task": task.name}
    result = compare(agents, people_on(task), settings=settings, folds=2, starts=1, jobs=1)
    loss = dict(result.to_frame().filter(measure="log_loss")["model", "value"].iter_rows())
    assert loss["<b>"] < loss["chance"] == pytest.approx(np.log(len(task.response.outcomes)))
    assert "<b>" not in result._repr_html_()


def test_the_difference_between_the_axes_earns_no_correlation():
    data = people_on(POINT)
    assert np.isnan(score(data, np.full((12, 100), 0.01))["judgment_r"])
    mirrored = data.shares[:, ::-1]
    assert score(data, mirrored)["judgment_r"] == pytest.approx(-1)


def test_peoples_clicks_are_scored_as_given_and_not_by_their_cell():
    scenes = POINT.generate(3)
    rows = {"participant": "a", "scene": [scene.name for scene in scenes]}
    rows |= {"response_x": [s.x for s in scenes], "response_y": [s.y for s in scenes]}
    assert peoples_skill(load_data(rows, scenes))["score"] == pytest.approx(1)


def test_agents_see_a_data_set_in_its_condition():
    task, seen = get_task("plinko"), []
    world, condition = task.generate(1)[0], task.conditions[-1]
    rows = {"participant": ["a"], "scene": world.name, "response": 1, "condition": condition}

    def watch(observation, p: Annotated[float, Free(0, 1)] = 0.5):
        seen.append(observation.tolist())
        return [p, 1 - p, 0]

    predict(watch, data := load_data(rows, [world]))
    fit(watch, data, starts=1, jobs=1)
    assert seen[0] == seen[-1] == task.episode(world, condition).observations[0].tolist()
    assert seen[0] != task.episode(world).observations[0].tolist()


def test_the_benchmark_scores_a_click_exactly_and_draws_every_type(monkeypatch, tmp_path):
    monkeypatch.setattr(suites, "load_study", {t.name: people_on(t) for t in TOYS}.get)
    credits = {task.name: type("Study", (), {"credit": "toys"}) for task in TOYS}
    monkeypatch.setattr("caromlab.services.leaderboard.page.all_studies", lambda: credits)
    chosen = [Suite(f"{t.name}-people-v1", "Toys.", study=t.name, task=t.name) for t in TOYS]
    exact = lambda observation: click(observation)  # noqa: E731
    exact.env_id = POINT.env_id
    result = bench([exact, "random"], chosen, baselines=False, jobs=1)
    assert not result.failures
    figures = result.to_frame().filter(agent="lambda")
    assert figures.filter(measure="score")["value"].item() == pytest.approx(1)
    assert figures.filter(measure="judgment_r")["value"].item() > 0.95
    assert 0.95 < figures.filter(measure="judgment_r")["ceiling"].item() <= 1
    page, _ = leaderboard.save_benchmark(result, tmp_path / "board")
    assert page.read_text("utf-8").count("differs most from people.</figcaption>") == 4


@pytest.mark.parametrize(
    ("task", "answer", "outcome"),
    [
        (CHOICE, 3, 3),
        (CHOICE, [0, 0, 0, 1], 3),
        (POINT, (0.25, 0.75), 0),  # It sums to 1, but has as many numbers as an action.
        (POINT, np.eye(100)[12], 12),
        (POINT, Decision([199, 99], None), 99),
        (RATING, 1, 0),
        (RATING, np.float32([52.5]), 10),
        (RATING, Decision(None, np.eye(20)[7]), 7),
    ],
)
def test_an_answer_is_an_action_a_belief_or_a_decision(task, answer, outcome):
    decision = make_agent(lambda _: answer, task.name).act(ROW)
    assert task.response.space().contains(decision.action)
    assert task.response.outcomes_of([decision.action])[0] == decision.belief.argmax() == outcome


@pytest.mark.parametrize("answer", [5, (201, 0), (1, 2, 3), (np.nan, 0), None, [[1], [2, 3]]])
def test_a_bad_click_is_refused_with_its_scene(answer):
    with pytest.raises(AgentError, match="spot-0"):
        predict(lambda _: answer, POINT.generate(1))


def test_scenes_are_objects_or_files_of_one_task(tmp_path):
    scenes = RATING.generate(2)
    save_scenes(RATING, scenes, tmp_path / "scenes")
    frame = predict("random", scenes)
    assert frame["mean"].to_list() == pytest.approx([50, 50])
    assert frame.equals(predict("random", tmp_path / "scenes"))
    assert frame[:1].equals(predict("random", scenes[0]))
    with pytest.raises(InputError, match="one task"):
        predict("random", [*scenes, *POINT.generate(1)])


def test_a_built_in_agent_may_be_a_function_and_is_checked(monkeypatch):
    monkeypatch.setattr(TaskAnalysis, "agents", {"click": f"{__name__}:click"})
    assert make_agent("click", "toy-point").act(ROW).action.tolist() == [100, 50]
    with pytest.raises(AgentError):
        make_agent("click", "toy-rating").act(ROW)


def test_hooks_are_those_of_the_outside_object():
    class Counting:
        simulations = 0

        def act(self, observation):
            self.simulations += 3
            return 0

    agent = make_agent(Counting, "toy-choice")
    agent.act(ROW)
    assert isinstance(agent, CountsSimulations)
    assert agent.simulations == 3
    assert not isinstance(agent, ReadsGaze | HasNote)


def test_agents_get_distinct_labels():
    def random(observation):
        return 0

    labels = label_agents([lambda _: 0, lambda _: 1, random, blur, "online"], ["random"])
    assert list(labels) == ["lambda", "lambda 2", "random 2", "blur", "online"]
    with pytest.raises(InputError, match="built-in"):
        label_agents({"random": blur}, ["random"])


def test_a_class_with_its_own_params_travels_whole():
    class Local:
        class Params(msgspec.Struct, frozen=True):
            key: Annotated[int, msgspec.Meta(ge=0), Free(0, 3)] = 1

            def doubled(self):
                return 2 * self.key

        def __init__(self, params):
            self.act = lambda observation: params.doubled()

    spec = pickle.loads(pack(find_agent(Local, "toy-choice")))
    assert make_agent(spec, "toy-choice").act(ROW).action == 2
    with pytest.raises(InputError, match="key"):
        make_agent(spec, "toy-choice", {"key": -1})
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent"):
        bench(lambda _: lock.locked(), "toy-choice")


@pytest.mark.parametrize(
    "agent", ["def agent(x): return help(x)", "class agent:\n def act(self, x): return help(x)"]
)
def test_an_edit_to_what_an_agent_names_changes_its_identity(agent):
    def identity(text):
        exec(text, names := {"__name__": "__main__"})
        return code_identity(names["agent"])

    text = f"SIZE = 1\ndef help(x): return x + SIZE\n{agent}"
    assert identity(text) == identity(text)
    for old, new in [("= 1", "= 2"), ("x + SIZE", "x - SIZE"), ("return help(x)", "return 0")]:
        assert identity(text.replace(old, new)) != identity(text)


SCRIPT = """
from __future__ import annotations
import json
from typing import Annotated
from caromlab.agents.agent import Free
from caromlab.services.benchmarking import bench
from caromlab.services.modelling import fit
from tests.services.test_modelling import POINT, blur, people_on

def mine(observation, sd: Annotated[float, Free(0.05, 1, log=True)] = 0.6):
    return blur(observation, sd)

found = fit(mine, people_on(POINT), starts=1, jobs=2)
failures = bench(found, baselines=False, jobs=1).failures
try:
    found.save("mine.json")
except ValueError as error:
    print(json.dumps([found.params["sd"], failures, str(error)]))
"""


def test_a_script_without_a_main_guard_fits_its_own_function_on_two_cores(
    tmp_path, request, cold_start
):
    script, root = tmp_path / "script.py", str(request.config.rootpath)
    script.write_text(SCRIPT.replace("import json", f"import json, sys; sys.path += [{root!r}]"))
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    sd, failures, refusal = json.loads(done.stdout)
    assert sd == fit(blur, people_on(POINT), starts=1, jobs=1).params["sd"]
    assert not failures
    assert "move it into a module" in refusal
    assert not (tmp_path / "mine.json").exists()
