from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import linprog

from caromlab.agents.data.dataset import GazeSamples, from_actions
from caromlab.agents.plinko.density import blocks, density_map, earth_movers_distance
from caromlab.agents.plinko.gaze_maps import BASELINE, HeatmapError, analyse_gaze, gaze_points
from caromlab.agents.predict import predict
from caromlab.envs.plinko.task import TASK
from scripts.gaze_recovery import SAMPLERS, mean_distances, simulated_people
from tests.datasets import changed

pytest.importorskip("ot", reason="POT is not installed")


@pytest.fixture(scope="module")
def worlds():
    return TASK.generate(8, 0)


def with_gaze(worlds, points):
    data = from_actions("made", TASK, worlds, ["a"], [[0] * len(worlds)])
    scene = np.repeat(np.arange(len(points)), [len(each) for each in points])
    return changed(data, gaze=GazeSamples(0 * scene, scene, 0.0 * scene, *np.concatenate(points).T))


def test_a_map_that_predicts_no_gaze_is_as_far_off_as_an_even_one():
    people = density_map(np.array([[200.0, 400]]))
    empty, even = (blocks(np.full_like(people, level)) for level in (-1, 1))
    assert earth_movers_distance(empty, blocks(people)) == pytest.approx(
        earth_movers_distance(even, blocks(people))
    )


def test_a_map_is_the_cut_gaussian_with_row_0_at_the_top():
    points = np.array([[200.0, 400], [450, 30], [450, 30]])
    y, x = np.mgrid[500:-1:-1, :601]
    expected = sum(
        np.exp(-((x - a) ** 2 + (y - b) ** 2) / 5000) * (np.maximum(abs(x - a), abs(y - b)) <= 147)
        for a, b in points
    )
    np.testing.assert_allclose(density_map(points), expected / (3 * 2 * np.pi * 2500), atol=1e-15)
    assert not density_map(np.empty((0, 2))).any()


def test_moving_a_density_costs_the_distance_moved():
    one, other = (blocks(density_map(np.array([p]))) for p in ([200.0, 160], [260.0, 240]))
    assert one.shape == (25, 30)
    assert earth_movers_distance(one, other) == pytest.approx(100)
    assert earth_movers_distance(one, one) == 0


def test_the_distance_is_that_of_the_whole_linear_programme():
    one, other = np.random.default_rng(0).dirichlet(np.ones(20), 2)
    cells = np.argwhere(np.ones((4, 5)))
    cost = 20 * np.linalg.norm(cells[:, None] - cells, axis=2)
    sums = np.vstack([np.kron(np.eye(20), np.ones(20)), np.kron(np.ones(20), np.eye(20))])
    best = linprog(cost.ravel(), A_eq=sums, b_eq=np.r_[one, other]).fun
    assert earth_movers_distance(one.reshape(4, 5), other.reshape(4, 5)) == pytest.approx(best)


def test_negative_predictions_count_as_none():
    density = np.zeros((501, 601))
    density[0, :3] = 1, -5, 1
    density[499, 599], density[500, 600] = 6, 100
    assert (blocks(density)[0, 0], blocks(density)[24, 29]) == (0.25, 0.75)


def test_samples_off_the_picture_are_not_pooled(worlds):
    points = gaze_points(with_gaze(worlds, [[[350.0, 350], [np.nan, 1], [720, 350], [350, 50]]]))
    assert [each.tolist() for each in points[:2]] == [[[300, 250]], []]


def test_a_known_mixture_gives_back_its_weights(worlds):
    none, rng = np.empty((0, 2)), np.random.default_rng(0)
    hits = rng.uniform(150, 550, (4, 1, 2))
    traces = [
        SimpleNamespace(points={"drop": none, "obstacle": h, "wall": none, "ground": none})
        for h in hits
    ]
    looks = [
        [(world.ball_x, 125)] * 3 + [(350, 350)] * 2 + [*hit] * 5
        for world, hit in zip(worlds, hits, strict=False)
    ]
    data = with_gaze(worlds[:4], looks[:3])
    results = analyse_gaze(data, {"true": traces})
    expected = dict.fromkeys(results["true"].model.weights, 0)
    expected |= {"ball": 0.3, "centre": 0.2, "obstacle": 0.5}
    assert results["true"].model.weights == pytest.approx(expected, abs=1e-6)
    assert results["true"].distances_px == pytest.approx([0, 0, 0, np.nan], abs=1e-3, nan_ok=True)
    assert (results[BASELINE].distances_px[:3] > 20).all()
    assert HeatmapError(data)(traces) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("source", SAMPLERS)
def test_the_model_that_made_the_gaze_is_picked_out(worlds, source):
    data = simulated_people(source, worlds, people=8)
    distances = mean_distances(data)
    assert all(
        (distances[name] - distances[source]).low > 0 for name in distances if name != source
    )
    error = HeatmapError(data)
    errors = {name: error(predict(name, TASK, worlds, traces=True).traces) for name in SAMPLERS}
    assert min(errors, key=errors.get) == source
