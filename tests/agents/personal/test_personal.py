"""The agent `personal`, and the population that it starts from."""

from pathlib import Path

import numpy as np
import pytest

from caromlab.agents.agent import Decision, run_episode
from caromlab.agents.data.dataset import from_actions
from caromlab.agents.fitting.recovery import simulate_people
from caromlab.agents.personal.estimation import fit_population
from caromlab.agents.personal.population import find_population
from caromlab.agents.registry import make_agent
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task
from caromlab.services.forecasting import forecast
from caromlab.services.power.people import PopulationModels
from tests.studies import study

TASKS = ("plinko", "bumper")


def episodes(task, count=3):
    return [get_task(task).episode(scene) for scene in get_task(task).generate(count, 7)]


def simulated(task, name, people):
    """The outcomes and times of drawn people on each scene of a study, and the study."""
    population, real, random = find_population(task), study(name), np.random.default_rng(0)
    traits = population.draw(random, people)
    made = [population.respond(traits, population.cues(e), random) for e in real.episodes()]
    return *zip(*made, strict=True), real


@pytest.mark.parametrize("task", TASKS)
def test_its_quick_beliefs_are_those_of_acting_and_outlast_a_reset(task):
    first, second, _ = (episode.observations for episode in episodes(task))
    agent = make_agent("personal", task)
    before = agent.beliefs(second, 3)
    agent.learn(first, np.full(len(first), 2), 0.8)
    acted = [decision.belief for decision in run_episode(agent, second, 3)]
    assert agent.beliefs(second, 3) == pytest.approx(np.array(acted))
    assert np.abs(acted - before).max() > 0.005


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("outcome", [0, 2])
def test_it_learns_a_person_who_always_does_the_same_but_never_rules_anything_out(task, outcome):
    population = find_population(task)
    pool, posterior = [population.cues(episode) for episode in episodes(task)], population.prior
    for cues in pool * 40:
        posterior = posterior.updated(cues, np.full(len(cues), outcome), 900.0)
        posterior = posterior.drifted(population.prior)
    before, after = (np.vstack([*map(p.predict, pool)]) for p in (population.prior, posterior))
    assert after[:, outcome].mean() > before[:, outcome].mean() + 0.05
    assert after.min() > 1e-4


@pytest.mark.parametrize("task", TASKS)
def test_its_intervals_hold_the_true_traits_of_simulated_people_and_narrow(task):
    population, random = find_population(task), np.random.default_rng(1)
    traits, pool = population.draw(random, 12), [*map(population.cues, episodes(task, 6))]
    learnt = [population.prior] * len(traits)
    for cues in pool * 3:
        made = zip(learnt, *population.respond(traits, cues, random), strict=True)
        learnt = [posterior.updated(cues, outcomes, rt_s) for posterior, outcomes, rt_s in made]
    means, sds = np.array([[each.mean, each.sd] for each in learnt]).swapaxes(0, 1)
    assert 0.9 < np.mean(np.abs(means - traits) < 1.96 * sds) < 1
    errors = [np.square((m - traits) / population.prior.sd) for m in (means, population.prior.mean)]
    assert errors[0].mean() < 0.7 * errors[1].mean()


@pytest.mark.parametrize("task", TASKS)
def test_the_expected_information_of_a_trial_is_the_fall_in_entropy_that_follows(task):
    prior, pool = find_population(task).prior, [*map(find_population(task).cues, episodes(task))]
    after = [prior.updated(cues, np.ones(len(cues), int), 1.0).covariance for cues in pool]
    falls = 0.5 * (np.linalg.slogdet(prior.covariance)[1] - np.linalg.slogdet(after)[1])
    assert prior.expected_information(pool * 12) == pytest.approx(np.tile(falls, 12))


def test_a_fitted_population_finds_how_slow_its_people_are_and_how_they_differ():
    shipped, random = find_population("plinko"), np.random.default_rng(2)
    slowness, traits = [*shipped.model.traits].index("slowness"), shipped.draw(random, 8)
    traits[:, slowness] = np.linspace(1, 3, 8)
    pool = [*map(shipped.cues, episodes("plinko", 6))] * 3
    made = [(cues, *shipped.respond(traits, cues, random)) for cues in pool]
    people = [[(cues, outcomes[p], rt_s[p]) for cues, outcomes, rt_s in made] for p in range(8)]
    found = fit_population(shipped.model, people, rounds=3).gaussian()
    assert found.mean[slowness] == pytest.approx(2, abs=0.25)
    assert found.sd[slowness] == pytest.approx(traits[:, slowness].std(), abs=0.2)


def test_drawn_people_differ_at_plinko_as_real_ones_do(data):
    outcomes, rt_s, real = simulated("plinko", "plinko2022", 1000)
    accuracy = (np.hstack(outcomes) == real.answers).mean(axis=1)
    assert (accuracy.mean(), accuracy.std()) == pytest.approx((0.715, 0.106), abs=0.015)
    assert np.log(rt_s).mean(axis=0).std() == pytest.approx(0.43, abs=0.03)


def test_drawn_people_hold_keys_in_runs_as_real_ones_do(data):
    outcomes, _, real = simulated("bumper", "jtap2025", 200)

    def habits(trials):
        changes = [np.count_nonzero(np.diff(keys, prepend=0), axis=1) for keys in trials]
        pressing = np.mean([(keys > 0).mean(axis=1) for keys in trials], axis=0)
        return np.mean(changes), pressing.mean(), pressing.std()

    people = np.split(real.actions, real.starts[1:-1], axis=1)
    assert habits(outcomes) == pytest.approx(habits(people), rel=0.15)


@pytest.mark.parametrize("name", ["plinko2022", "jtap2025"])
def test_it_predicts_real_people_better_than_the_true_shares_of_all_people_do(data, name):
    """No model of the average person can. `scripts/check_personal.py` gives held-out figures."""
    everyone = study(name)
    some = everyone.select_people(everyone.people[::4])
    average = -np.log(everyone.shares[np.arange(len(some.time_s)), some.actions]).mean()
    assert forecast("personal", some).log_loss < average


def test_a_fit_of_another_model_is_refused():
    fit = Path(__file__).parents[2] / "formats" / "fit-v1.json"
    with pytest.raises(InputError, match="needs a fit of bumper-best"):
        make_agent("personal", "bumper", {"fit": str(fit)})


@pytest.mark.parametrize("unit", [1, 50])
def test_people_around_any_model_differ_in_speed_as_real_ones_do_whatever_its_unit_of_effort(unit):
    def counting(observation):
        return Decision(0, np.full(3, 1 / 3), np.log(unit * (1 + observation.sum() % 5)))

    task, random = get_task("plinko"), np.random.default_rng(0)
    scenes, models = task.generate(8, 7), PopulationModels(task, {"own": counting}, 0)
    traits, planned = models.draw(random, 100), []
    for scene in scenes:
        belief = models.beliefs(scene, task.conditions[0], episode := task.episode(scene))["own"]
        planned.append(models.respond(traits, belief, episode, np.inf, random).rt_s)
    shape = (100, len(scenes))
    like = from_actions("", task, scenes, map(str, range(100)), np.zeros(shape), np.ones(shape))
    for rt_s in np.transpose(planned), simulate_people(counting, like).rt_ms / 1000:
        means = np.log(rt_s).mean(axis=1)
        assert (means.mean(), means.std()) == pytest.approx((0.97, 0.46), abs=0.2)
