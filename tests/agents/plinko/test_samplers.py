import math
import pickle

import numpy as np
import polars as pl
import pytest
from msgspec.structs import replace
from scipy.stats import norm

from caromlab.agents.agent import run_episode
from caromlab.agents.plinko.sequential import SamplerRun, SequentialParams, SequentialSampler
from caromlab.agents.registry import make_agent
from caromlab.agents.scoring.scores import score
from caromlab.agents.stats.measures import pearson
from caromlab.envs.plinko import Obstacle, generate, make_world, observe
from caromlab.envs.plinko.task import TASK
from caromlab.envs.plinko.world import CONDITIONS, HOLE_X, image_x
from tests import studies

SAMPLERS = ["uniform", "sequential", "plinko-best"]


@pytest.fixture(scope="module")
def study(data):
    return studies.study("plinko2022")


@pytest.fixture(scope="module")
def worlds():
    return generate(12, seed=3, min_entropy=0.5)


def decide(name, worlds, seed=0, condition="vision", **settings):
    rows = [observe(world, condition) for world in worlds]
    return run_episode(make_agent(name, "plinko", settings), rows, seed)


def outputs(name, study, seed=0):
    _, beliefs, efforts, _ = zip(*decide(name, study.scenes, seed), strict=True)
    return np.array(beliefs), np.array(efforts)


def test_the_papers_models_fit_people_as_published(study):
    uniform, sequential = (
        pl.DataFrame([score(study, *outputs(name, study, seed)) for seed in range(12)])
        for name in ("uniform", "sequential")
    )
    assert uniform["judgment_r"].min() >= 0.90
    assert sequential["rt_r"].min() >= 0.72
    # Shares of 30 runs have a sampling error, which takes about 3 seeds in 100 just under 0.91.
    assert sequential["judgment_r"][0] >= 0.91
    assert (sequential["judgment_r"] >= 0.91).sum() >= 10


@pytest.mark.parametrize("seed", range(2))
def test_plinko_best_fits_choices_and_response_times(study, seed):
    best = score(study, *outputs("plinko-best", study, seed))
    assert best["judgment_rmse"] <= 0.080
    assert best["rt_r"] >= 0.82


def test_the_samplers_agree_with_the_authors_outputs(data, study):
    folder = data / "plinko2022" / "reference"
    numbers = [int(world.name.removeprefix("world_")) for world in study.scenes]
    theirs = {world: rest for world, *rest in pl.read_csv(folder / "authors_uniform.csv").rows()}
    theirs = np.array([theirs[number] for number in numbers])
    beliefs, efforts = outputs("uniform", study)
    assert pearson(beliefs.ravel(), theirs[:, :3].ravel()) > 0.99
    assert np.abs(efforts - np.log(theirs[:, 3])).mean() < 0.03

    runs = pl.read_csv(folder / "authors_sequential_runs.csv").partition_by("world", as_dict=True)
    runs = [runs[number,] for number in numbers]
    beliefs, efforts = outputs("sequential", study)
    shares = [(it["hole"] == hole).mean() for it in runs for hole in (1, 2, 3)]
    assert pearson(beliefs.ravel(), np.array(shares)) > 0.99
    assert pearson(efforts, np.array([it["num_cols"].clip(1).log().mean() for it in runs])) > 0.98


def test_each_step_of_the_sequential_sampler_follows_the_papers_equations(worlds):
    grid, distances = np.arange(39, 561), np.arange(600)
    kernel = norm.pdf(distances, scale=30) * (distances <= 93)

    def density(points, weights):
        return kernel[np.abs(grid[:, None] - np.round(points).astype(int))] @ weights / sum(weights)

    for world, decision in zip(worlds, decide("sequential", worlds), strict=True):
        points = [[*range(40, 560), image_x(x)] for x in HOLE_X]
        weights = [[1] * 520 + [50] for _ in HOLE_X]
        for step, drop in enumerate([*decision.trace.simulations, None]):
            densities = np.array([density(*it) for it in zip(points, weights, strict=True)])
            rewards = densities[:, round(image_x(world.ball_x)) - 39]
            belief = rewards / rewards.sum()
            assert decision.trace.densities[step] == pytest.approx(densities, rel=1e-4)
            assert decision.trace.beliefs[step] == pytest.approx(belief, rel=1e-4)
            assert (-belief @ np.log(belief) <= 0.95) == (drop is None)
            if drop is not None:
                utility = rewards - 0.003 * (densities * np.log(densities)).sum(axis=1)
                assert utility[drop.hole - 1] == pytest.approx(utility.max(), abs=1e-8)
                points[drop.hole - 1].append(image_x(drop.final_x))
                weights[drop.hole - 1].append(950)
        assert decision.action == belief.argmax()


@pytest.mark.parametrize("settings", [{}, {"threshold": 0.6, "tradeoff": 0.01, "bandwidth": 40}])
def test_a_run_taken_step_by_step_makes_the_agents_choices(worlds, settings):
    for world, decision in zip(worlds, decide("sequential", worlds, **settings), strict=True):
        run = SamplerRun(SequentialParams(**settings), observe(world))
        for drop in decision.trace.simulations:
            assert run.next_hole() == drop.hole - 1
            run.update(drop.hole - 1, drop.final_x, len(drop.collisions))
        assert (run.next_hole(), run.answer) == (None, decision.action)


def test_one_run_serves_every_threshold_exactly(worlds):
    plan, params = SequentialSampler.fitting, SequentialParams(tradeoff=0.03)
    cases, thresholds = (
        plan.gather([plan.simulate(params, TASK.episode(it), 4) for it in worlds]),
        [0.9, 1.1, 0.75],
    )
    for earlier in {"weight": 500.0}, {"tradeoff": 0.001}:  # What they leave must change nothing.
        plan.sweep(replace(params, **earlier), thresholds, cases, False)
    for threshold, swept in zip(
        thresholds, plan.sweep(params, thresholds, cases, True), strict=True
    ):
        agent = SequentialSampler(replace(params, threshold=threshold))
        alone = run_episode(agent, map(observe, worlds), 4)
        assert (swept.belief == [it.belief for it in alone]).all()
        assert swept.log_effort == pytest.approx([it.log_effort for it in alone])
        assert (swept.traces[0].points["ground"] == alone[0].trace.points["ground"]).all()


def test_the_sequential_sampler_gives_up_after_100_simulations(worlds):
    (decision,) = decide("sequential", worlds[:1], threshold=0, runs=1)
    drops = decision.trace.simulations
    assert len(drops) == 100
    assert decision.log_effort == pytest.approx(math.log(sum(len(it.collisions) for it in drops)))
    assert len(decide("sequential", worlds[:1], threshold=1.1)[0].trace.points["drop"]) == 0


def test_the_uniform_samplers_trace_ends_at_its_belief(worlds):
    for decision in decide("uniform", worlds[:3], condition="sound"):
        assert decision.trace.beliefs[-1] == pytest.approx(decision.belief, abs=1e-6)


@pytest.mark.parametrize("name", SAMPLERS)
@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_trace_is_whole_and_survives_pickling(name, condition, worlds):
    (decision,) = pickle.loads(pickle.dumps(decide(name, worlds[:1], 1, condition)))
    trace = decision.trace
    assert decision.belief.sum() == pytest.approx(1)
    assert trace.densities.shape == (len(trace.simulations) + 1, 3, len(trace.grid_x))
    assert trace.beliefs.sum(axis=1) == pytest.approx(1)
    assert len(trace.points["drop"]) == trace.used.sum()
    for drop in trace.simulations:
        for hit in drop.collisions:
            assert np.abs(trace.points[hit.kind] - hit[2:]).sum(axis=1).min() < 1e-6


@pytest.mark.parametrize("name", SAMPLERS)
def test_equal_seeds_give_equal_decisions(name, worlds):
    first, again, other = (
        [it.log_effort for it in decide(name, worlds, seed)] for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize("name", [*SAMPLERS, "oracle"])
def test_a_silent_fall_points_to_the_one_clear_hole(name):
    world = make_world("a", [Obstacle(3, 185, 400, 0.3), Obstacle(4, 345, 400, 0.3)], 3)
    assert decide(name, [world], condition="sound-occluded")[0].belief[2] > 0.9


def test_plinko_bests_runs_have_the_choices_and_effort_that_it_predicts(worlds):
    agent, row = make_agent("plinko-best", "plinko", {"fan": 30}), observe(worlds[0])
    runs = [run_episode(agent, [row], seed)[0] for seed in range(400)]
    shares = np.bincount([it.action for it in runs], minlength=3) / len(runs)
    assert shares == pytest.approx(np.mean([it.belief for it in runs], axis=0), abs=0.06)
    efforts = [sum(len(drop.collisions) for drop in it.trace.simulations) for it in runs]
    assert np.log(efforts).mean() == pytest.approx(np.mean([it.log_effort for it in runs]), abs=0.1)


def test_each_mechanism_of_plinko_best_changes_its_predictions(worlds):
    def predictions(**settings):
        return np.array(
            [[*it.belief, it.log_effort] for it in decide("plinko-best", worlds, **settings)]
        )

    whole = predictions()
    for off in make_agent("plinko-best", "plinko").fitting.mechanisms.values():
        assert 0.01 < np.abs(predictions(**off) - whole).max() < np.inf


def test_the_baselines_rank_as_their_physics_deserves():
    worlds = generate(300, seed=8)
    answers = np.eye(3)[[world.hole - 1 for world in worlds]]
    nearest, straight, oracle = (
        (answers * [it.belief for it in decide(name, worlds)]).sum(axis=1).mean()
        for name in ("nearest", "straight-line", "oracle")
    )
    assert 0.5 < nearest < straight < oracle == 1
