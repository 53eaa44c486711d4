"""Hooks and time limits in single trials, against a clock that only moves when it sleeps."""

import itertools
import math
import sys
import threading

import msgspec
import numpy as np
import pytest

from caromlab.envs.graphics.picture import SURFACE
from caromlab.envs.shapes import mix
from caromlab.envs.task import get_task
from caromlab.services.hooks.finding import find_hook
from caromlab.services.hooks.overlay import Overlay
from caromlab.services.live.presentation import get_presentation
from caromlab.services.live.screen.display import Press
from caromlab.services.live.screen.person import Behaviour
from caromlab.services.live.screen.presenter import Presenter
from caromlab.services.live.screen.trial_setup import TrialSetup
from caromlab.streaming.gaze.samples import gaze_message
from caromlab.streaming.messages.hook import HookStep
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Click, Flip, Path, Prediction, Thought, Trial
from tests.services.live.experiment.rehearsal import Rehearsal, tap
from tests.services.live_support import short_table

ANSWERS = {
    "toy-choice": lambda time_s: tap(time_s, "2"),
    "toy-point": lambda time_s: [(time_s, Press(900, 500))],
    "toy-rating": lambda time_s: [(0.1, Press(960, 1004)), *tap(time_s, "space")],
    "bumper": lambda time_s: tap(time_s, "z", 9),
}
every_type = pytest.mark.parametrize("task", ANSWERS)


class OneTrial(Rehearsal):
    """Trial 1, which is 2 s long if it ends by itself. Cues count from its onset."""

    def __init__(self, task, *cues):
        super().__init__(task, models=[{"agent": "random", "name": "m"}])
        self.on(Trial, *cues, event="onset")

    def play(self, hook=None, limit_s=math.inf, **settings):
        task, setup = self.rig.task, self._setup
        presenter = Presenter(self.rig, self, self, setup, lambda: self.t < 30, self.sleep)
        hook = hook and find_hook(hook, settings, models=["m"], has_gaze=True)
        presenter.setup = TrialSetup("", limit_s, hook, "b", {"aid": "yes"})
        scene = short_table("t", 2) if task == "bumper" else get_task(task).generate(1)[0]
        self.trial = get_presentation(task).prepare_trial(presenter, scene)
        self.end = self.trial.run(1, Behaviour())
        self.flags, self.steps = presenter.flags, self.of(HookStep)
        self.overlays = [frame.overlay for _, frame in self.views]
        self.length_s = self.end.t - self.of(Trial, event="onset")[0].t
        return self

    def look(self, from_s, until_s, x_px, y_px):
        for t in np.arange(from_s, until_s, 0.004).tolist():
            self.later(t, gaze_message([(t, t, x_px, y_px, 1, x_px, y_px, 1)], t))
        return self


def says(belief, action="", **fields):
    fields = {"source": "model m#1", "model": "m", "trial": 1} | fields
    return Prediction(input_t=0, belief=belief, action=action, **fields)


@pytest.mark.parametrize("task", ["toy-choice", "toy-point", "toy-rating"])
def test_a_response_counts_up_to_the_time_limit_and_none_is_made_up_after_it(task):
    in_time = OneTrial(task, *ANSWERS[task](0.502)).play(limit_s=0.505)
    assert (in_time.flags, in_time.end.rt_s) == (set(), pytest.approx(0.503, abs=0.002))
    late = OneTrial(task, *ANSWERS[task](0.508)).play(limit_s=0.505)
    assert (late.flags, late.end.response, late.of(Click)) == ({"timed_out"}, None, [])
    assert np.isnan([late.end.rt_s, late.end.score]).all()
    assert late.length_s == pytest.approx(0.505)
    assert late.trial.feedback(late.end).text


def test_held_keys_are_scored_on_the_polls_before_the_limit():
    done = OneTrial("bumper", *tap(0.25, "z", 0.28), *tap(0.54, "m")).play(limit_s=0.55)
    assert (done.flags, done.end.response) == ({"timed_out"}, "red")
    assert done.end.score == 20 + 100 * 3 / 5
    assert max(t for t, _ in done.views) < 0.55
    assert OneTrial("bumper").play(limit_s=0.05).end.response is None
    assert OneTrial("bumper").play(limit_s=2.5).flags == set()


@every_type
def test_no_frame_is_without_the_gaze_window_not_even_the_first(task):
    done = OneTrial(task, *ANSWERS[task](0.3)).look(0.1, 2.1, 900, 500).play("gaze-window")
    assert done.overlays[0].mask == []
    assert None not in [overlay.mask for overlay in done.overlays]
    assert len(done.trial.hooked_frame().overlay.mask) == 1
    assert (done.flags, done.end.response is None) == (set(), False)
    assert [step.t for step in done.steps] == [flip.t for flip in done.of(Flip)]
    assert done.steps[-1].gaze_age_s == pytest.approx(0.002, abs=0.0021)


@pytest.mark.parametrize("at_px", [(960, 540), (1500, 300)])
def test_the_window_lies_at_the_gaze_and_has_its_radius_in_degrees(at_px):
    done = OneTrial("toy-choice").look(0, 0.1, *at_px).play("gaze-window", 0.1, radius_deg=3)
    ((x, y, radius),), placement = done.overlays[-1].mask, done.trial.backdrop.placement
    assert placement.to_screen(x, y) == pytest.approx(at_px)
    turn = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    rim = placement.to_screen(x + radius * np.cos(turn), y + radius * np.sin(turn))
    angles = done.rig.screen.angle_deg(*at_px, *rim)
    assert angles.mean() == pytest.approx(3, rel=0.005)


def test_the_window_waits_out_a_blink_and_closes_if_gaze_is_lost_or_stops():
    trial = OneTrial("bumper").look(0, 0.2, 900, 500).look(0.2, 0.35, math.nan, math.nan)
    trial.look(0.35, 0.5, 900, 500).look(0.5, 1.0, 1e8, 1e8).look(1.0, 1.2, 900, 500)
    steps = trial.play("gaze-window").steps
    changes = [next(run) for _, run in itertools.groupby(steps, lambda step: bool(step.mask))]
    assert [step.values["window_open"] for step in changes] == [False, True, False, True, False]
    assert [step.time_s for step in changes] == pytest.approx([0, 0, 0.8, 1, 1.5], abs=0.02)


def test_the_steps_give_every_frame_back_and_repeat_no_mark_that_stayed():
    def busy(frame):
        frame.line([(0, 0), (9, 9)], width=2)
        frame.text(frame.block + frame.labels["aid"], 500, 300)
        if frame.number % 3:
            frame.disc(*frame.ball, np.float32(5), opacity=0.5)
        frame.log(held=len(frame.held), right=np.True_, answer=frame.answer)

    done = OneTrial("bumper", *tap(1, "z", 9)).play(busy)
    steps = msgspec.msgpack.decode(msgspec.msgpack.encode(done.steps), type=list[HookStep])
    assert list(itertools.accumulate(steps, Overlay.after, initial=Overlay()))[1:] == done.overlays
    assert sum(mark.text == "byes" for step in steps for mark in step.marks) <= 3
    assert steps[-1].values == {"held": 1, "right": True, "answer": "red"}


def test_a_shown_model_has_its_own_newest_paths_and_belief():
    path = Path("green", [1, 2], [3, 4])
    cues = [
        (0.1, says({"red": 0.5}, trial=0)),
        (0.1, says({"red": 0.5}, source="stranger#1")),
        (0.2, says({"red": 0.25, "green": 0.75})),
        (0.2, Thought(source="model m#1", model="m", trial=1, paths=[path])),
    ]
    done = OneTrial("bumper", *cues).play("show-model", 0.3)
    assert [frame.footer for t, frame in done.views if t < 0.19] == [""] * 12
    (mark,), green = done.overlays[-1].marks, get_task("bumper").response.colours()[2]
    assert (mark.points, mark.colour) == ([(1, 3), (2, 4)], mix(green, SURFACE, 0.35))
    assert done.views[-1][1].footer.split() == ["m", "red:", "25%", "green:", "75%"]


@every_type
def test_a_trial_stops_once_the_model_is_sure_of_an_answer(task):
    kind = get_task(task).response
    even = dict.fromkeys(kind.outcomes, 1 / len(kind.outcomes))
    action = kind.encode(kind.action_of(1))
    unsure = {"none": 0.95, "red": 0.05} if task == "bumper" else even
    cues = (0.1, says(unsure, action)), (0.74, says({kind.outcomes[1]: 1}, action))
    done = OneTrial(task, *cues).play("stop-when-sure")
    assert (done.flags, done.length_s) == ({"ended_by_hook"}, pytest.approx(0.75))
    assert done.end.response == ("none" if task == "bumper" else None)
    assert [step.ended for step in done.steps[-2:]] == [False, True]
    assert done.steps[-1].values == {"confidence": pytest.approx(1)}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda frame: 1 / 0, "ZeroDivisionError: division by zero (test_hooks.py, line"),
        (lambda frame: sys.exit(3), "SystemExit"),
        (lambda frame: True, "returns nothing, not True"),
        (lambda frame: frame.disc(math.nan, 0, 1), "not a number"),
        (lambda frame: frame.line([(0, 0), (1e12, 0)]), "far off the screen"),
        (lambda frame: frame.line([1, 2]), "pairs of x and y"),
        (lambda frame: frame.line(np.zeros((20_001, 2))), "at most 20000 points"),
        (lambda frame: frame.mask((0, 0, -1)), "size is from 0"),
        (lambda frame: frame.ring(0, 0, 1, "red"), "a colour is"),
        (lambda frame: frame.log(seen=[1]), "seen must be a number"),
        (lambda frame: frame.caption("x" * 301), "at most 300 characters"),
        (lambda frame: frame.mark_response("z"), "a response is"),
    ],
)
def test_a_frame_on_which_a_hook_fails_keeps_the_mask_and_flags_the_trial(fault, words):
    def hook(frame):
        return fault(frame) if frame.number in (2, 3) else frame.mask()

    done = OneTrial("toy-choice", *tap(0.1, "2")).play(hook)
    assert (done.flags, done.end.response) == ({"hook_failed"}, "b")
    assert all(overlay.mask == [] for overlay in done.overlays)
    assert [n for n, step in enumerate(done.steps) if step.repeated] == [2, 3]
    (note,) = done.of(Note, level="alarm")
    assert words in note.text


def test_a_hook_that_never_works_is_given_up_before_the_onset():
    done = OneTrial("toy-choice", *tap(0.1, "2")).play(lambda frame: frame.gaze.x)
    assert (done.flags, done.end.response) == ({"hook_failed", "hook_dropped"}, "b")
    assert done.views[0][0] == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize(
    ("stuck_s", "flags"), [(0.3, {"hook_slow"}), (9, {"hook_slow", "hook_failed", "hook_dropped"})]
)
def test_a_hook_that_hangs_delays_no_frame_and_no_key(stuck_s, flags):
    trial, free, left = OneTrial("bumper", *tap(0.25, "z", 9)), threading.Event(), threading.Event()

    def hook(frame):
        frame.mask()
        if frame.number == 10:
            trial.t += 0.009
            try:
                while not free.wait(0.001):
                    pass
            finally:
                frame.log(late=True)
                left.set()

    def release():
        free.set()
        left.wait()
        while not trial.trial._hook._thread._answers.qsize():
            free.wait()

    trial.later(stuck_s, release)
    done = trial.play(hook)
    assert (done.flags, done.end.rt_s) == (flags, pytest.approx(0.3))
    assert left.wait(30)
    assert sum(flip.dropped for flip in done.of(Flip)) <= 1
    assert any(step.values for step in done.steps) == (stuck_s < 1)
    assert all(step.mask == [] for step in done.steps if step.time_s < 1.1)
    assert (done.steps[-1].mask is None) == ("hook_dropped" in flags)
