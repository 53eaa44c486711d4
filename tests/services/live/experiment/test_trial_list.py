from collections import Counter

import numpy as np
import pytest

from caromlab.agents.predict import predict
from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task
from caromlab.services.live.experiment.trial_list import make_plan
from caromlab.services.rig.file import make_rig


def names(plan):
    return [planned.scene.name for planned in plan.trials]


def test_everyone_gets_the_same_400_tables_in_an_order_and_with_swaps_of_their_own():
    rig = make_rig("bumper")
    one, again, other = (make_plan(rig, participant) for participant in ("7", "7", "007"))
    assert (names(one), one.digest) == (names(again), again.digest)
    assert names(one) != names(other)
    assert one.digest != other.digest
    assert len(set(names(one))) == 400
    assert set(names(one)) == set(names(other))
    assert 170 < sum(planned.swapped for planned in one.trials) < 230


def test_published_scenes_repeat_round_by_round(data):
    stimuli = {"scenes": str(data / "jtap2025"), "repeats": 2}
    order = names(make_plan(make_rig("bumper", stimuli=stimuli), "p"))
    assert Counter(order[:50]) == Counter(order[50:]) == Counter(set(order))
    assert order[:50] != order[50:]


def test_more_trials_than_scenes_are_refused():
    with pytest.raises(InputError, match="is 151, with only 150 scenes"):
        make_plan(make_rig("plinko", stimuli={"trials": 151}), "p")


@pytest.mark.parametrize(
    ("task", "models"), [("plinko", ["uniform", "nearest"]), ("bumper", ["online", "nearest"])]
)
def test_an_adaptive_rig_shows_next_the_scene_on_which_the_models_disagree_most(task, models):
    stimuli = {"generate": True, "trials": 8, "adaptive": models}
    plan = make_plan(make_rig(task, stimuli=stimuli, models=[{"agent": m} for m in models]), "p")
    gaps = []
    for planned in plan.trials:
        first, second = (predict(name, get_task(task), [planned.scene]).belief for name in models)
        gaps.append(np.abs(first - second).sum(axis=1).mean() / 2)
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[0] > gaps[-1]
    noted = [float(planned.note.split()[-1]) for planned in plan.trials]
    assert noted == pytest.approx(gaps, abs=5e-4)


def test_more_trials_than_the_limit_are_refused():
    with pytest.raises(InputError, match="the limit is 100000"):
        make_plan(make_rig("plinko", stimuli={"repeats": 100_000}), "p1")
