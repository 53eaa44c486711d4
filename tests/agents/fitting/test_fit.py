import json

import numpy as np
import pytest
from scipy.optimize import minimize

from caromlab.agents.agent import Output
from caromlab.agents.bumper.measures import deviations
from caromlab.agents.data.dataset import GazeSamples
from caromlab.agents.data.folds import scene_folds
from caromlab.agents.data.studies import load_study
from caromlab.agents.fitting.compare import compare_agents
from caromlab.agents.fitting.fit import fit_agent
from caromlab.agents.fitting.fit_file import save_fit
from caromlab.agents.fitting.problem import Problem
from caromlab.agents.fitting.procedure import held_out
from caromlab.agents.fitting.recovery import simulate_people
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.plinko.uniform import UniformSampler
from caromlab.agents.predict import predict
from caromlab.agents.registry import builtin_agents, find_agent
from caromlab.agents.scoring.scores import score
from caromlab.envs.errors import InputError
from caromlab.envs.task import task_names
from tests.datasets import changed

STAGED = "tests.agents.outside_agents:Staged"
NEAR_HOLE = "tests.agents.outside_agents:near_hole"
TRUE = {"shift": 0.12, "sharpness": 8.0, "lapse": 0.3}


@pytest.fixture(scope="module")
def people(layout):
    return simulate_people(STAGED, layout("plinko", 60, 200), TRUE)


@pytest.mark.parametrize(
    ("task", "name"),
    [
        (task, name)
        for task in task_names()
        for name in builtin_agents(task)
        if hasattr(find_agent(name, task).source, "fitting")
    ],
)
def test_an_agents_plan_gives_what_the_agent_gives(layout, task, name):
    data = layout(task, 3, 1)
    problem = Problem(name, {}, data, None, np.zeros(3, int), 5)
    planned = problem.plan.decide(problem.params({}), problem.simulation({}))
    played = predict(name, data.task, data.scenes, seed=5)
    np.testing.assert_allclose(planned.belief, played.belief, atol=1e-9)
    if planned.log_effort is not None:
        np.testing.assert_allclose(planned.log_effort, played.log_effort, atol=1e-9)


class Renamed(UniformSampler):
    pass


class Guessing(Renamed):
    def act(self, observation):
        return 0


def test_a_subclass_that_acts_differently_is_not_fitted_as_its_parent(layout):
    shared = {}, layout("plinko", 3, 1), None, np.zeros(3, int), 5
    assert Problem(Renamed, *shared).staged
    problem = Problem(Guessing, *shared)
    planned = problem.plan.decide(problem.params({}), problem.simulation({}))
    assert planned.belief.argmax(axis=1).tolist() == [0, 0, 0]
    assert planned.belief.min(axis=1).max() < 0.1


def test_costly_and_policy_parameters_are_recovered_together(people):
    assert fit_agent(STAGED, people).params == pytest.approx(TRUE, rel=0.1)


def test_a_plain_function_is_fitted_alike_in_processes_and_alone(layout):
    true = {"sharpness": 6.0, "shift": -0.1}
    data = simulate_people(NEAR_HOLE, layout("plinko", 30, 400), true)
    one, two = (fit_agent(NEAR_HOLE, data, compute=Compute(jobs=n)).params for n in (1, 2))
    assert one == two == pytest.approx(true, rel=0.1)


def test_a_fold_learns_nothing_from_its_own_scenes_or_the_agents_values(people, tmp_path):
    first = scene_folds(people, 3, 0) == 0
    other = changed(people, actions=np.where(first, 0, people.actions))
    tuned = tmp_path / "tuned.json"
    header = {"format": "caromlab-fit", "version": 1, "task": "plinko", "agent": STAGED}
    tuned.write_text(json.dumps(header | {"params": TRUE}))
    before, after = fit_agent(STAGED, people, folds=3), fit_agent(str(tuned), other, folds=3)
    assert before.fold_params[0] == after.fold_params[0]
    assert before.fold_params[1] != after.fold_params[1]
    own = predict(STAGED, people.task, people.scenes, settings=before.fold_params[0])
    np.testing.assert_allclose(before.held_out.belief[first], own.belief[first])


@pytest.mark.parametrize("sign", [1, -1])
def test_each_fold_has_its_own_response_time_line(layout, sign):
    effort, noise = np.random.default_rng(0).normal(size=(2, 60))
    log_rt = 7 + sign * 0.4 * effort + 0.1 * noise
    data = changed(layout("plinko", 60, 1), rt_ms=np.exp(log_rt)[None])
    fold = scene_folds(data, 3)
    by_split = {k: Output(data.shares, (1 + k) * effort + 9 * k) for k in range(3)}
    found = score(data, *held_out(Problem("random", {}, data, None, fold, 0), by_split))
    lines = np.array([np.polyfit(effort[fold != k], log_rt[fold != k], 1) for k in range(3)])
    errors = lines[fold, 0] * effort + lines[fold, 1] - log_rt
    assert found["rt_rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert found["rt_r"] == pytest.approx(np.corrcoef(effort, log_rt)[0, 1], abs=0.01)


def test_folds_that_choose_different_samples_keep_the_response_time_r(data):
    fit = fit_agent("uniform", load_study("plinko2022"), {"bandwidth": 80}, folds=5)
    assert len({fold["samples"] for fold in fit.fold_params}) > 1
    assert fit.file.cross_validated["rt_r"] == pytest.approx(0.226, abs=0.04)  # The authors' r.
    assert fit.file.simulated is False


def test_a_fit_to_simulated_people_says_so_in_its_file(people, tmp_path):
    save_fit(fit_agent(STAGED, people, hold=("shift",)).file, tmp_path / "fit.json")
    assert json.loads((tmp_path / "fit.json").read_text())["simulated"] is True


def test_what_is_set_or_held_stays(people):
    fit = fit_agent(STAGED, people, {"lapse": "0.05"}, hold=("shift",))
    assert fit.file.fitted == ("sharpness",)
    assert (fit.params["lapse"], fit.params["shift"]) == (0.05, 0.0)


@pytest.mark.parametrize(
    ("name", "choices", "cause"),
    [
        ("random", {}, "nothing to fit"),
        (STAGED, {"hold": ("laps",)}, "did you mean 'lapse'"),
        (STAGED, {"folds": 1}, "at least 2 folds"),
        (STAGED, {"folds": 61}, "61"),
        (STAGED, {"people": ["nobody"]}, "no participant 'nobody'"),
    ],
)
def test_a_fit_that_cannot_work_says_why(people, name, choices, cause):
    with pytest.raises(InputError, match=cause):
        fit_agent(name, people, **choices)


def test_the_grid_recovers_a_threshold_from_the_first_half_of_the_people(layout):
    fixed = {"weight": 950, "tradeoff": 0.003}
    true = {"threshold": 0.85, "bandwidth": 20.0}
    data = simulate_people("sequential", layout("plinko", 100, 60), fixed | true, seed=1)
    spoilt = data.actions.copy()
    spoilt[30:] = 0
    fit = fit_agent("sequential", changed(data, actions=spoilt), fixed)
    assert {key: fit.params[key] for key in true} == pytest.approx(true, abs=0.051)
    assert fit.file.people == data.people[:30]
    assert fit.file.procedure.endswith("mean rank over choices, response times")


def test_gaze_counts_in_the_grid_when_the_data_have_it(layout):
    data, fixed = layout("plinko", 20, 2), {"weight": 950, "tradeoff": 0.003, "bandwidth": 30}
    true = predict("sequential", data.task, data.scenes, traces=True, settings={"threshold": 0.85})
    looks = [np.concatenate(list(trace.points.values())) for trace in true.traces]
    scene = np.repeat(np.arange(20), [len(each) for each in looks])
    gaze = GazeSamples(np.zeros_like(scene), scene, np.ones(len(scene)), *np.concatenate(looks).T)
    problem = Problem("sequential", fixed, changed(data, gaze=gaze), None, np.zeros(20, int), 0)
    sweep = problem.plan.sweep(problem.params({}), [0.85, 1.05], problem.simulation({}), True)
    right, wrong = map(problem.signals(-1)["gaze"], sweep)
    assert right < wrong
    assert fit_agent("sequential", problem.data, fixed).file.procedure.endswith("gaze")


def test_the_bumper_policy_is_recovered_from_simulated_people(layout):
    true = {"alpha": 1.0, "beta": 0.7, "gamma": 0.13, "lag_s": 0.36}
    known = {"paths": 200, "response.lapse": 1e-9}
    data = simulate_people("online", layout("bumper", 40, 100), known | true, seed=1)
    fitted = fit_agent("online", data, known, starts=2).params
    assert {key: fitted[key] for key in true} == pytest.approx(true, rel=0.15, abs=0.05)


def test_one_persons_fit_stays_as_uncertain_as_the_person(layout):
    true = {"paths": 50, "alpha": 0.6, "beta": 1.0, "gamma": 0.5, "lag_s": 0.6}
    person = simulate_people("online", layout("bumper", 120, 1), true)
    fitted = fit_agent("online", person, {"paths": 50}, starts=1).params
    assert fitted["lag_s"] == pytest.approx(0.6, abs=0.1)
    assert 0.5 < fitted["beta"] < 2


def test_equation_4_is_minimised_on_the_real_data_and_holds_up_across_tables(data):
    study = load_study("bumper2016")
    fit = fit_agent("online", study, folds=5)
    problem = Problem("online", {}, study, None, np.zeros(100, int), 0)
    paths, names = problem.simulation({}), fit.file.fitted

    def equation_4(values):
        params = problem.params(dict(zip(names, values, strict=True)))
        return deviations(problem.plan.decide(params, paths).belief, study.shares).sum()

    reference = minimize(equation_4, [0.6, 1.4, 1.6, 0.95], method="Nelder-Mead")
    assert equation_4([fit.params[name] for name in names]) < reference.fun * 1.001
    assert fit.file.cross_validated["score_r2"] >= 0.78


def test_a_comparison_shows_which_mechanisms_matter(layout):
    data = simulate_people(STAGED, layout("plinko", 40, 100), TRUE | {"lapse": 0.0})
    options = {"folds": 2, "ablate": True, "baselines": False}
    comparison = compare_agents(["nearest", STAGED], data, {f"{STAGED}:lapse": 0.0}, **options)
    full, lapses, shift = (
        comparison.differences(m)["judgment_rmse"] for m in comparison.models[1:]
    )
    assert full.high < 0 < shift.low
    assert lapses.value == 0
    assert comparison.models[1].unfitted == ("lapse",)


def test_the_command_recomputes_the_papers_model_and_the_clock(cli, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("compare", "jtap2025", "--starts", 1, "--json")
    document = json.loads(result.out)
    online, clock = document["models"]
    assert clock["scores"]["any_r"]["value"] == pytest.approx(0.95, abs=0.01)
    assert online["scores"]["deviation"]["high"] < clock["scores"]["deviation"]["low"]
    assert document["fold_of_scene"]["E44"] == document["fold_of_scene"]["E45"]
    assert not list(tmp_path.iterdir())
