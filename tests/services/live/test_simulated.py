import math

import numpy as np
import pytest

import caromlab as cl
from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.simulated import simulated_response, timed_looks
from scripts.check_power import live_people


def test_each_id_is_one_person_and_people_differ_in_speed_as_real_ones_do():
    worlds = cl.get_task("plinko").generate(16)
    first, second = (live_people(half, range(24))[1] for half in (worlds[:8], worlds[8:]))
    assert np.corrcoef(first, second)[0, 1] > 0.5
    assert np.std((first + second) / 2) == pytest.approx(0.43, abs=0.15)
    assert live_people(worlds[:8], range(2))[1].tolist() == first[:2].tolist()


def test_the_demos_person_is_brisk_and_does_the_task():
    accuracy, log_rt = live_people(cl.get_task("plinko").generate(30), ["simulated"])
    assert accuracy > 0.5
    assert np.exp(log_rt) < 2.5


@pytest.mark.parametrize("name", ["plinko", "bumper"])
def test_the_keys_give_the_persons_response(name):
    task, presentation = cl.get_task(name), get_presentation(name)
    episode = task.episode(scene := task.generate(1)[0])
    for person in range(3):
        given = simulated_response(task, episode, person, seed=1)
        derived = task.response.derive(presentation.behave(scene, "", 1, person)[0], episode.time_s)
        assert derived.actions == given.actions
        assert derived.rt_s == pytest.approx(given.rt_s, nan_ok=True)


@pytest.mark.parametrize("rt_s", [0.05, 0.7, 12.0, math.nan])
def test_looks_fill_the_response_time_and_end_on_the_answer(rt_s):
    looks, end_s = timed_looks([(n, 0) for n in range(6)], rt_s, seed=0)
    edges_s = [0, *(look[0] for look in looks), end_s]
    assert 0 < np.diff(edges_s).min() <= np.diff(edges_s).max() < 0.6
    assert looks[-1][1:] == (5, 0)
    assert len(looks) == 6 if math.isnan(rt_s) else end_s == rt_s
