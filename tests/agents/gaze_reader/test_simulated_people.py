import msgspec
import numpy as np
import pytest

from caromlab.agents.fitting.fit import fit_agent
from caromlab.agents.fitting.workers import Compute
from caromlab.agents.gaze_reader.fitting import collect_probes
from caromlab.agents.gaze_reader.reader import GazeReader
from caromlab.agents.registry import make_agent
from caromlab.envs.errors import InputError
from scripts.check_gaze_reader import (
    as_dataset,
    ask,
    score,
    simulated_trials,
    with_offset,
    with_real_gaze,
)
from tests.datasets import changed

MARGIN = {"accuracy": 0.02, "log loss": 0.02}
"""What the docs allow unrelated gaze to cost."""


@pytest.fixture(scope="module")
def people():
    return {
        "plinko": with_offset(simulated_trials("sequential", 120, seed=2), 1),
        "bumper": with_offset(simulated_trials("particle", 24, seed=2), 1),
    }


@pytest.fixture(scope="module", autouse=True)
def thinking_once():
    """What a reader makes of a scene does not depend on gaze, so replays of a trial share it."""
    thoughts = {}

    def shared(method):
        def call(agent, observation, *rest):
            if (key := (method, observation.tobytes())) not in thoughts:
                thoughts[key] = method(agent, observation, *rest)
            return thoughts[key]

        return call

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(GazeReader, "spots", shared(GazeReader.spots))
        yield


@pytest.mark.parametrize("task", ["plinko", "bumper"])
def test_it_beats_the_scene_model_on_people_who_think_otherwise(people, task):
    scores = score(task, people[task])
    assert scores["accuracy"][0] > scores["accuracy"][1]
    assert scores["log loss"][0] < scores["log loss"][1]


@pytest.mark.parametrize("first_trials", [True, False])
@pytest.mark.parametrize("task", ["plinko", "bumper"])
def test_unrelated_real_gaze_costs_no_more_than_the_margin(people, data, task, first_trials):
    files = sorted(data.glob("gaze/eyelinker_*.asc"))
    each = len(people[task]) // 4
    own = (people[task][number % 4 * each :][:each] for number in range(len(files)))
    trials = [trial for played in map(with_real_gaze, own, files) for trial in played]
    scores = score(task, trials, session=1 if first_trials else each)
    assert scores["log loss"][0] < scores["log loss"][1] + MARGIN["log loss"]
    assert scores["accuracy"][0] > scores["accuracy"][1] - MARGIN["accuracy"]


def test_fitting_scores_what_the_reader_says_live(people):
    trials = people["plinko"][:40]
    reader = make_agent("gaze-reader", "plinko")
    live = [
        belief
        for trial in trials
        for lead_s, _, belief, _ in ask(reader, "plinko", trial)
        if lead_s == 0.1
    ]
    moments = collect_probes(reader, as_dataset("plinko", trials))
    offline = moments.beliefs(reader.params)
    apart = np.abs(np.array(live)[:, None] - offline).max(axis=2).min(axis=1)
    assert np.median(apart) < 0.005
    assert apart.max() < 0.1


def test_a_fit_lowers_the_loss_and_carries_over_to_new_scenes(people):
    trials = people["plinko"]
    fit = fit_agent(
        "gaze-reader", as_dataset("plinko", trials[:80]), starts=1, compute=Compute(jobs=1)
    )
    reader = make_agent("gaze-reader", "plinko")
    seen, new = (
        collect_probes(reader, as_dataset("plinko", t)) for t in (trials[:80], trials[80:])
    )
    fitted = msgspec.convert(fit.params, reader.Params)
    assert np.mean(seen.residuals(fitted) ** 2) < np.mean(seen.residuals(reader.params) ** 2)
    scene_only = np.maximum((new.all.scene_only * new.all.response).sum(axis=1), 1e-3)
    assert np.mean(new.residuals(fitted) ** 2) < -np.log(scene_only).mean()


def test_bumper_presses_give_moments_that_favour_the_key_that_came(people):
    reader = make_agent("gaze-reader", "bumper")
    moments = collect_probes(reader, as_dataset("bumper", people["bumper"][:8]))
    gain = (moments.beliefs(reader.params) - moments.all.scene_only) * moments.all.response
    assert gain.sum() > 0


def test_data_without_gaze_are_refused(people):
    with pytest.raises(InputError, match="needs each person's gaze"):
        fit_agent("gaze-reader", changed(as_dataset("plinko", people["plinko"][:9]), gaze=None))
