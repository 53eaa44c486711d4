import math
import sys

import pytest

from caromlab.envs.errors import InputError
from caromlab.envs.task import get_task
from caromlab.services.hooks.finding import find_hook
from caromlab.services.hooks.frame import HookFrame

RIG = {"models": ["online", "particle"], "has_gaze": True}
MODULE = """
class Count:
    def __init__(self, start: int, colour: tuple[int, int, int] = (0, 0, 0), step=1.0):
        assert step, "step cannot be 0"
        self.count, self.step = start, step

    def __call__(self, frame):
        self.count += self.step
        frame.log(count=self.count)

class Mute: ...
def blind(): ...
NUMBER = 3
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "lab_hooks.py").write_text(MODULE)
    return tmp_path


def test_a_class_beside_the_study_starts_afresh_in_each_trial(folder):
    hook = find_hook("lab_hooks:Count", {"start": 4, "colour": [1, 2, 3]}, folder=folder, **RIG)
    assert hook.settings == {"start": 4, "colour": (1, 2, 3), "step": 1}
    for _ in range(2):
        hook.start()(frame := HookFrame(response_type=get_task("plinko").response))
        assert frame.values == {"count": 5}


def test_a_model_that_is_not_named_is_the_first():
    assert find_hook("stop-when-sure", {}, **RIG).settings["model"] == "online"


@pytest.mark.parametrize(
    ("name", "settings", "rig", "words"),
    [
        ("gaze_window", {}, {}, "did you mean 'gaze-window'"),
        ("gaze-window", {"radius": 4}, {}, "set.radius: .* did you mean 'radius_deg'"),
        ("gaze-window", {"radius_deg": 0}, {}, "set.radius_deg cannot be 0"),
        ("gaze-window", {"radius_deg": math.nan}, {}, "set.radius_deg cannot be nan"),
        ("gaze-window", {"radius_deg": "big"}, {}, "set.radius_deg cannot be 'big'"),
        ("gaze-window", {}, {"has_gaze": False}, "needs gaze"),
        ("show-model", {"model": "onlin"}, {}, "set.model: .* did you mean 'online'"),
        ("show-model", {}, {"models": []}, "needs a model"),
        ("stop-when-sure", {"threshold": 90}, {}, "set.threshold cannot be 90"),
        ("no_such_module:hook", {}, {}, "cannot be imported"),
        ("lab_hooks:Count", {}, {}, "set.start is missing"),
        ("lab_hooks:Count", {"start": 1, "step": 0}, {}, "step cannot be 0"),
        ("lab_hooks:Count", {"start": 1, "step": "1"}, {}, "set.step cannot be '1'"),
        ("lab_hooks:Mute", {}, {}, "__call__"),
        ("lab_hooks:blind", {}, {}, "takes the frame"),
        ("lab_hooks:NUMBER", {}, {}, "takes the frame"),
    ],
)
def test_a_hook_that_cannot_work_is_refused_with_its_cause(folder, name, settings, rig, words):
    with pytest.raises(InputError, match=words):
        find_hook(name, settings, folder=folder, **RIG | rig)
