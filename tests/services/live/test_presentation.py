import subprocess
import sys

import numpy as np
import pytest

from caromlab.agents.agent import Decision
from caromlab.envs.task import get_task
from caromlab.services.live.doctor import check_rig
from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.session import run_participant
from caromlab.services.pictures.film import film
from caromlab.services.rig.file import load_rig, make_rig, write_rig
from caromlab.streaming.bus import Bus
from caromlab.streaming.messages.system import Control
from caromlab.streaming.messages.task import Prediction, Thought, Trial
from tests.services.live.test_model import Bench, announce

PATH = np.array([[10.0, 10.0], [90.0, 40.0], [150.0, 35.0]])


class Imaginer:
    """Is sure of the end of one path."""

    def reset(self, seed):
        pass

    def act(self, observation):
        belief = get_task("toy-point").response.belief_from(PATH[-1:])
        return Decision(PATH[-1], belief, trace=[PATH])


def test_a_live_point_has_a_sparse_belief_and_its_paths_as_thoughts_in_any_condition():
    scene = announce(get_task("toy-point").generate(1)[0], "toy-point", condition="occluded")
    cues = (0, scene), (0.1, Trial(trial=1, event="onset"))
    bench = Bench("toy-point", Imaginer()).feed(0.5, *cues)
    (prediction,), (thought,) = bench.of(Prediction), bench.of(Thought)
    assert (prediction.belief, prediction.action) == ({"150 35": 1.0}, (150, 35))
    assert [(path.x, path.y) for path in thought.paths] == [([10, 90, 150], [10, 40, 35])]


@pytest.mark.parametrize("trace", [None, "words", {"a": 1}, [1, 2], [np.zeros(3)], np.zeros(2)])
def test_a_trace_of_another_kind_has_no_paths(trace):
    assert not get_presentation("toy-point").paths(trace)


def test_the_default_film_draws_the_agents_path():
    task = get_task("toy-point")
    (before, _), (during, _), _ = film(task, task.generate(1), Imaginer(), width_px=400)
    assert (before[50, 100] != during[50, 100]).any()  # The middle of the path's first part.


def test_the_rig_of_a_task_with_no_keys_passes_doctor(tmp_path):
    write_rig("toy-rating", tmp_path / "rig.toml")
    rig = load_rig(tmp_path / "rig.toml")
    assert (rig.keys.responses, [model.agent for model in rig.models]) == ((), ["random"])
    assert not [check for check in check_rig(rig, headless=True) if not check.ok]


def test_making_a_rig_loads_no_heavy_library():
    script = (
        "import sys; from caromlab.services.rig.file import make_rig\n"
        "make_rig('plinko'), make_rig('bumper')\n"
        "print(*{'numba', 'pygame', 'polars', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_a_session_with_no_keys_stops_and_resumes(tmp_path):
    rig = make_rig(
        "toy-rating",
        stimuli={"generate": True, "trials": 2},
        protocol={"instructions": []},
        monitor={"enabled": False},
        output={"folder": str(tmp_path)},
        models=[],
    )

    def stop(live):
        with Bus(live.supervisor.address, "viewer", []) as bus:
            bus.send(Control(command="abort"))

    options = {"simulated": True, "headless": True}
    assert run_participant(rig, "p1", **options, on_ready=stop).finished < 2
    assert run_participant(rig, "p1", **options, resume=True).finished == 2
