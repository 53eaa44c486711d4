"""Fits by likelihood, against SciPy and against simulated people whose values are known."""

import json
from typing import Annotated

import numpy as np
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.stats import norm

import caromlab as cl
from caromlab.agents.agent import Output
from caromlab.agents.data.dataset import GazeSamples
from caromlab.agents.data.studies import load_study
from caromlab.agents.fitting import compare as compare_module
from caromlab.agents.fitting.recovery import recover, recover_models, simulate_people
from caromlab.agents.fitting.simulated import simulate_study
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.loading.fit_format import load_fit
from caromlab.agents.predict import predict
from caromlab.agents.registry import builtin_agents, find_agent
from caromlab.agents.scoring.likelihood import responses_of
from caromlab.agents.stats.pooling import NormalPopulation, Quadratics
from caromlab.envs.errors import InputError
from caromlab.envs.task import task_names
from tests.agents.loading.test_remote import serving
from tests.agents.outside_agents import soft_choice
from tests.datasets import changed
from tests.pages import check_page

STAGED = "tests.agents.outside_agents:Staged"
KNOWN = {"lapse": 0.0, "shift": 0.0}
QUICK = {"starts": 1, "jobs": 1}


def places(data):
    return np.array([episode.observations[0, 0] for episode in data.episodes()], float)


@pytest.fixture(scope="module")
def varied(layout):
    """Twelve people, each with their own sharpness."""
    like, random = layout("plinko", 100, 12), np.random.default_rng(1)
    true = np.geomspace(1.5, 8, 12)
    people = [(Output(soft_choice(places(like), each, 0)), {"lapse": 0.05}) for each in true]
    return simulate_study(like, people, random), true


@pytest.mark.parametrize("task", task_names())
def test_no_response_is_impossible_whatever_an_agent_believes(layout, task):
    data = layout(task, 1, 3)
    kind, random = data.task.response, np.random.default_rng(0)
    actions = random.integers(len(kind.outcomes), size=data.actions.shape)
    every = responses_of(changed(data, actions=actions))
    certain = np.eye(len(kind.outcomes))[random.integers(3, size=len(data.time_s))]
    for name in builtin_agents(task):
        p = every.probabilities(certain, find_agent(name, task).rates)
        assert p.min() > 0
        assert p.sum(axis=1) == pytest.approx(1)


def test_the_optimum_and_the_criteria_are_those_that_scipy_finds(varied, tmp_path):
    data, _ = varied
    fit, x = cl.fit(STAGED, data, loss="likelihood", settings={"lapse": 0}, **QUICK), places(data)

    def loss(values):
        shift, sharpness, lapse = values
        return -(
            data.counts * np.log(lapse / 3 + (1 - lapse) * soft_choice(x, sharpness, shift))
        ).sum()

    best = minimize(loss, [0, 3, 0.1], bounds=[(-0.3, 0.3), (0.5, 20), (0.001, 1)])
    found = fit.likelihood
    assert found.log_likelihood == pytest.approx(-best.fun, abs=0.05)
    assert found.log_likelihood == pytest.approx(-loss([fit.params[k] for k in fit.file.fitted]))
    assert (found.aic, found.bic) == pytest.approx(
        2 * best.fun + np.array([6, 3 * np.log(1200)]), abs=0.1
    )
    fit.save(tmp_path / "fit.json")
    assert load_fit(tmp_path / "fit.json") == fit.file
    assert (
        find_agent(tmp_path / "fit.json", "plinko").rates["lapse"] == fit.params["response.lapse"]
    )


def test_held_keys_give_back_their_rates_and_a_model_ignoring_them_does_worse(layout):
    true = {"half_time_s": 1.5, "response.redraw": 0.1, "response.follow": 0.5}
    data = simulate_people("clock", layout("bumper", 8, 20), true)
    options = {"loss": "likelihood", "hold": ["ceiling", "steepness", "response.lapse"], **QUICK}
    fit = cl.fit("clock", data, **options)
    for name, value in true.items():
        assert fit.file.intervals[name][0] <= value <= fit.file.intervals[name][1]
    apart = cl.fit("clock", data, settings={"response.redraw": 1, "response.follow": 1}, **options)
    belief = predict(apart, data.task, data.scenes).belief
    independent = (data.counts * np.log(0.99 * belief + 0.01 / 3)).sum()
    assert apart.likelihood.log_likelihood == pytest.approx(independent)
    assert fit.likelihood.log_likelihood > independent / 2
    assert fit.likelihood.trials == 160


def test_with_counts_alone_a_trial_counts_as_one_poll(data):
    study = load_study("bumper2016")
    every = responses_of(study)
    trials = study.counts[study.starts[:-1]].sum()
    chance = every.log_likelihood(np.full(study.counts.shape, 1 / 3), study.task.response.rates)
    assert chance == pytest.approx(-trials * np.log(3), rel=0.01)
    assert every.rate_names() == ["lapse"]
    few, options = study.select_scenes([0]), {"starts": 1, "compute": Compute(jobs=1)}
    (sample,) = recover("clock", few, 1, loss="likelihood", **options)
    assert sample.intervals.keys() == sample.true.keys()
    with pytest.raises(InputError, match="only counts"):
        cl.fit("clock", study, each_person=True)


def test_intervals_cover_the_truth(layout):
    like, true = layout("plinko", 30, 6), {"sharpness": 5.0, "response.lapse": 0.2}
    covered = []
    for seed in range(20):
        data = simulate_people(STAGED, like, KNOWN | true, seed)
        ends = cl.fit(STAGED, data, loss="likelihood", settings=KNOWN, **QUICK).file.intervals
        covered += [ends[name][0] <= value <= ends[name][1] for name, value in true.items()]
    assert np.mean(covered) >= 0.9


def test_two_parameters_that_do_the_same_are_named(varied):
    def twice(
        observation,
        a: Annotated[float, cl.Free(0, 4)] = 1.0,
        b: Annotated[float, cl.Free(0, 4)] = 3.0,
    ):
        return soft_choice(observation[0], a + b, 0)

    data = varied[0].select_scenes(range(25))
    options = {"loss": "likelihood", "rounds": 1, "hold": ["response.lapse"], **QUICK}
    assert cl.fit(twice, data, **options).file.unidentified == ("a", "b")
    assert cl.fit(twice, data, settings={"b": 1}, **options).to_frame()["identified"].all()


def test_each_person_is_recovered_and_drawn_towards_the_others(varied):
    data, true = varied
    fit = cl.fit(STAGED, data, each_person=True, settings=KNOWN, **QUICK)
    people, each = fit.people_frame(), fit.file.each_person
    assert np.corrcoef(np.log(true), np.log(people["sharpness"]))[0, 1] > 0.9
    low, high = people["sharpness_low", "sharpness_high"].to_numpy().T
    assert ((low < true) & (true < high)).mean() > 0.8
    assert each.sd["sharpness"] * np.log(40) == pytest.approx(np.log(true).std(), rel=0.3)
    assert each.unidentified == ("response.lapse",)
    assert each.likelihood.aic < fit.likelihood.aic
    x, mean = places(data), np.log(list(each.mean.values()))
    sd = np.array(list(each.sd.values())) * np.log([40, 1000])

    def surprise(logs):
        sharpness, lapse = np.exp(logs)
        p = lapse / 3 + (1 - lapse) * soft_choice(x, sharpness, 0)
        return -np.log(p[range(100), data.actions[5]]).sum() - norm.logpdf(logs, mean, sd).sum()

    found = np.log(people["sharpness", "response.lapse"].row(5))
    assert surprise(found) == pytest.approx(minimize(surprise, mean).fun, abs=0.1)
    one, own = data.select_people(data.people[:1]), fit.person(data.people[0])
    again = responses_of(one).log_likelihood(predict(own, one.task, one.scenes).belief, own.rates)
    assert people["log_likelihood"][0] == pytest.approx(again)


def test_pooling_agrees_with_the_formulas_for_normal_data():
    means, error = np.array([[0.3], [0.5], [0.6], [2.0]]), 0.1
    population = NormalPopulation(np.array([0.5]), np.array([0.2]))
    information = np.full((4, 1, 1), error**-2)
    modes = population.modes(Quadratics(means, np.zeros(4), np.zeros((4, 1)), information))
    assert modes == pytest.approx(np.minimum(0.5 + 0.8 * (means - 0.5), 1))
    there = Quadratics(modes, norm.logpdf(means, modes, error)[:, 0], 0 * modes, information)
    expected = norm.logpdf(means[:3, 0], 0.5, np.hypot(0.2, error))
    assert population.log_evidence(there)[:3] == pytest.approx(expected)


def test_a_persons_held_out_trials_do_not_shape_their_values(varied, monkeypatch):
    data = varied[0].select_scenes(range(30)).select_people(varied[0].people[:4])
    options = {"folds": 2, "baselines": False, "each_person": True, "settings": KNOWN, **QUICK}
    first = cl.compare(STAGED, data, **options)
    actions = data.actions.copy()
    actions[0, first.fold_of_scene == 0] = 0
    tested, original = [], compare_module.pool_people
    monkeypatch.setattr(
        compare_module, "pool_people", lambda *a: tested.append(original(*a)) or tested[-1]
    )
    for each in (data, changed(data, actions=actions)):
        cl.compare(STAGED, each, **options)
    same, other, same_again, other_changed = (it.people.point for it in tested)
    assert np.array_equal(same, same_again)
    assert not np.array_equal(other, other_changed)
    assert sum(first.models[0].people.values()) == pytest.approx(
        first.models[0].scores["log_likelihood"].value
    )


class Repeats:
    """Expects the last answer again."""

    last = 1

    def act(self, observation):
        return self.last

    def learn(self, observations, outcomes, rt_s):
        self.last = int(outcomes[0])


class Watches:
    """Expects the hole that x names."""

    def look(self, time_s, x, y, now_s=None):
        self.hole = int(x[-1])

    def act(self, observation):
        return self.hole


def test_agents_that_learn_or_read_gaze_are_compared_on_what_came_before(layout):
    actions = np.repeat([[0], [1], [2]], 6, axis=1)
    person, scene = np.indices(actions.shape).reshape(2, -1).repeat(60, axis=1)
    # Each looks at their answer, and after the response at another hole.
    time_s = np.tile(np.arange(60) / 50, 18)
    x = (person + (time_s >= 1)) % 3 * 1.0
    gaze, rt_ms = GazeSamples(person, scene, time_s, x, x), np.full(actions.shape, 1000.0)
    data = changed(layout("plinko", 6, 3), actions=actions, gaze=gaze, rt_ms=rt_ms)
    agents = ["random", Repeats, Watches, "personal", "gaze-reader"]
    settings = {"Repeats:response.lapse": 0.3, "gaze-reader:scene_model": "nearest"}
    result = cl.compare(agents, data, folds=2, baselines=False, settings=settings, **QUICK)
    people = result.people_frame()
    assert people["best"].to_list() == ["Watches"] * 3
    assert people["random"].to_numpy() == pytest.approx(-6 * np.log(3))
    assert people["Repeats"].to_numpy() == pytest.approx(np.log(0.8**5 * np.array([0.1, 0.8, 0.1])))
    assert np.isfinite(people["personal", "gaze-reader"].to_numpy()).all()


def test_an_agent_in_another_process_is_compared(varied):
    data = varied[0].select_scenes(range(4))
    with serving(lambda _: {"belief": [0.5, 0.5, 0]}) as (address, _):
        settings = {"response.lapse": 0.3}
        result = cl.compare(address, data, folds=2, baselines=False, settings=settings, jobs=1)
    expected = data.counts.sum(axis=0) @ np.log([0.45, 0.45, 0.1])
    assert result.models[0].scores["log_likelihood"].value == pytest.approx(expected)


def test_recovery_draws_people_who_differ_as_the_data_do(varied):
    data, true = varied
    options = {"each_person": True, "starts": 1, "compute": Compute(jobs=1)}
    people = [it for study in recover(STAGED, data, 3, KNOWN, **options) for it in study.people]
    drawn, found = np.log([[it.true["sharpness"], it.fitted["sharpness"]] for it in people]).T
    assert drawn.std() == pytest.approx(np.log(true).std(), rel=0.5)
    assert np.corrcoef(drawn, found)[0, 1] > 0.8


def test_model_recovery_finds_the_model_that_made_the_data(varied):
    data = varied[0].select_scenes(range(40)).select_people(varied[0].people[:5])
    options = {"folds": 2, "baselines": False, "compute": Compute(jobs=1)}
    found = recover_models(["nearest", "oracle"], data, 1, **options)
    assert found.studies == {
        "nearest": {"nearest": 1, "oracle": 0},
        "oracle": {"nearest": 0, "oracle": 1},
    }
    assert sum(found.people["oracle"].values()) == 5


def test_the_commands_print_and_save_the_person_by_model_table(
    cli, layout, browser, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    worlds = layout("plinko", 6, 1).scenes
    cl.save_scenes(cl.get_task("plinko"), worlds, "worlds")
    rows = [
        (who, world.name, 1 + (index + len(who)) % 3, group)
        for who, group in [("<b>", "a"), ("=1+1", "a"), ("c", "b")]
        for index, world in enumerate(worlds)
    ]
    pl.DataFrame(rows, ["participant", "scene", "response", "group"], orient="row").write_csv(
        "d.csv"
    )
    shared = "--scenes", "worlds", "--each-person", "--jobs", 1, "--starts", 1
    printed = cli("fit", "nearest", "d.csv", *shared).out
    assert "Parameters that one person's data cannot identify: " in printed
    assert "fitted to 3 people (" in printed
    monkeypatch.setattr("caromlab.agents.plinko.analysis.PlinkoAnalysis.paper_agents", ("random",))
    command = "compare", "d.csv", "nearest", *shared, "--folds", 2, "--by", "group", "--out", "out"
    found = json.loads(cli(*command, "--json").out)
    assert "nearest" in check_page(browser, tmp_path / "out" / "comparison.html", found["tables"])
    first, second = found["levels"]
    assert (list(first["best_for_each"]), list(second["best_for_each"])) == (["<b>", "=1+1"], ["c"])
    table = pl.read_csv("out/people.csv")
    assert table["group", "participant"].rows() == [("a", "<b>"), ("a", "'=1+1"), ("b", "c")]
    assert "<b>" not in (tmp_path / "out" / "comparison.html").read_text("utf-8")
    assert "already exists" in cli(*command).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"loss": "likelyhood"}, "did you mean 'likelihood'"),
        ({"settings": {"response.lapse": 0}}, "lapse rate is a probability"),
        ({"settings": {"response.lapse": "often"}}, "lapse rate is a probability"),
        ({"settings": {"response.redraw": 0.1}}, "no parameter 'response.redraw'"),
    ],
)
def test_a_bad_loss_or_rate_is_refused(varied, options, cause):
    with pytest.raises(InputError, match=cause):
        cl.fit(STAGED, varied[0], **options)


def test_a_fit_of_one_person_warns_only_about_that_person(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("generate", "plinko", "--n", 10, "--out", "worlds")
    rows = [(who, f"world-0-{number}", 1) for who in "ab" for number in range(1, 11)]
    pl.DataFrame(rows, ["participant", "scene", "response"], orient="row").write_csv("d.csv")
    options = "--scenes", "worlds", "--loss", "likelihood", "--jobs", 1, "--starts", 1
    printed = cli("fit", "nearest", "d.csv", "--person", "b", *options)
    assert "fitted to 1 person (b)" in printed.out
    assert "Participant b is included" in printed.err
    assert "Participant a" not in printed.err
