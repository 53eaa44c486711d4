from itertools import groupby

import numpy as np
import pytest

from caromlab.envs.plinko.drops import true_drop
from caromlab.envs.scene_files import decode_scene
from caromlab.streaming.messages.gaze import (
    Gaze,
    SetupKey,
    SetupRequest,
    SetupResult,
    SetupView,
    Tracker,
)
from caromlab.streaming.messages.system import Control, Note, OperatorState
from caromlab.streaming.messages.task import Phase, Scene, Trial
from tests.services.live.experiment.rehearsal import Rehearsal, tap

ONE = {"generate": True, "trials": 1}
EYELINK = Tracker(
    kind="fake-eyelink",
    simulated=True,
    rate_hz=1000,
    eye="right",
    screen_px=(1920, 1080),
    needs_calibration=True,
)


def result(ok, action="calibrate"):
    return SetupResult(action=action, ok=ok, text="0.9 deg")


def gaze(start_s, end_s, x_px, y_px=540):
    return [(t, Gaze(x_px=x_px, y_px=y_px, samples=b"")) for t in np.arange(start_s, end_s, 0.01)]


def answering(run, time_s=0.5):
    return run.on(Trial, *tap(time_s, "2"), event="onset")


def test_the_default_rig_runs_the_papers_procedure():
    run = Rehearsal(
        "plinko",
        tick_s=0.1,
        window={"refresh_hz": 10},
        protocol={"instructions": "paper", "fixation": "timed"},
        stimuli={"practice": None},
        tracker={"kind": "fake-eyelink"},
    )
    run.later(0, EYELINK)
    calibrated = Tracker(
        kind="fake-eyelink", simulated=True, rate_hz=1000, eye="right", screen_px=(1920, 1080)
    )
    answering(run.on(SetupRequest, (1, calibrated), (1, result(True))), 0.1).run()

    names = [phase.name for phase in run.of(Phase) if phase.name not in ("blank", "fixation")]
    assert [(name, len(list(same))) for name, same in groupby(names)] == [
        *[("instructions", 1), ("example", 6), ("instructions", 1), ("calibration", 1)],
        *[("stimulus", 2), ("instructions", 1)],
        *[("stimulus", 30), ("break", 1), ("stimulus", 30), ("break", 1), ("calibration", 1)] * 2,
        *[("stimulus", 30), ("finished", 1)],
    ]
    scenes = run.of(Scene)
    assert len(run.of(Phase, name="fixation")) == len({scene.name for scene in scenes}) == 152
    assert [(s.position, s.practice) for s in scenes] == [(0, True)] * 2 + [
        (n, False) for n in range(1, 151)
    ]


def test_the_response_time_counts_from_the_flip_that_showed_the_box():
    run = answering(Rehearsal("plinko", stimuli=ONE), 1.234).run()
    (end,), (scene,) = run.ends, run.of(Scene)
    assert end.t - end.rt_s == pytest.approx(next(t for t, view in run.views if view.backdrop))
    assert end.rt_s == pytest.approx(1.235, abs=0.0011)
    assert (end.response, end.answer) == ("2", str(decode_scene(scene.scene, "")[1].hole))


def test_a_key_held_at_the_onset_is_no_answer():
    run = Rehearsal("plinko", stimuli=ONE).on(Scene, *tap(0.1, "1", held_s=1))
    (end,) = answering(run, 2).run().ends
    assert (end.response, end.flags) == ("2", ["key_at_onset"])


def test_the_gate_opens_after_an_unbroken_look_at_the_cross():
    run = answering(Rehearsal("plinko", stimuli=ONE, tracker={"kind": "mouse"}))
    away, near = 960 + 75, 960 + 60  # 2.2 and 1.8 degrees
    looks = [*gaze(0, 1, away), *gaze(1, 1.2, near), *gaze(1.2, 1.3, np.nan), *gaze(1.3, 3, near)]
    run.on(Phase, *looks, name="fixation").run()
    waited_s = run.of(Trial, event="onset")[0].t - run.of(Phase, name="fixation")[0].t
    assert (waited_s, run.ends[0].flags) == (pytest.approx(1.63, abs=0.03), [])


def test_a_gate_that_times_out_flags_the_trial():
    protocol = {"fixation_timeout_s": 1}
    run = answering(Rehearsal("plinko", stimuli=ONE, tracker={"kind": "mouse"}, protocol=protocol))
    run.on(Phase, *gaze(0, 2, np.nan), name="fixation").run()
    assert run.ends[0].flags == ["fixation_timeout"]


@pytest.mark.parametrize("silent_from_s", [0, 0.9])
def test_gaze_that_does_not_arrive_is_waited_for_and_is_not_blamed_on_the_person(silent_from_s):
    protocol = {"fixation_timeout_s": 1}
    run = answering(Rehearsal("plinko", stimuli=ONE, tracker={"kind": "mouse"}, protocol=protocol))
    cues = *gaze(0, silent_from_s, 100), *gaze(30, 33, 960)
    for cue in cues:
        run.later(*cue)
    run.run()
    assert run.of(OperatorState, waiting="gaze")[0].t < silent_from_s + 2
    assert (run.ends[0].flags, run.of(Note, kind="fixation")) == ([], [])
    assert (run.ends[0].t > 30, run.of(Scene)[-1].label) == (True, "trial 1")


@pytest.mark.parametrize("fixation", ["gaze", "drift-check"])
def test_the_operator_can_go_on_without_gaze(fixation):
    protocol, tracker = {"fixation": fixation}, {"kind": "fake-eyelink"}
    run = answering(Rehearsal("plinko", stimuli=ONE, tracker=tracker, protocol=protocol))
    run.later(*gaze(0, 0.01, 960)[0])
    run.on(OperatorState, (1, Control(command="skip")), waiting="gaze").run()
    assert (run.ends[0].flags, run.of(Note, kind="fixation")) == (["tracker_lost"], [])


def test_a_failed_drift_check_leads_to_one_calibration():
    protocol, tracker = {"fixation": "drift-check"}, {"kind": "fake-eyelink"}
    run = answering(Rehearsal("plinko", stimuli=ONE, tracker=tracker, protocol=protocol))
    run.on(SetupRequest, (0.2, result(False, "drift_check")), action="drift_check")
    run.on(SetupRequest, (0.2, result(True)), action="calibrate").run()
    assert [r.action for r in run.of(SetupRequest)] == ["drift_check", "calibrate", "drift_check"]
    assert run.ends[0].flags == ["fixation_timeout"]


def test_calibration_shows_targets_passes_keys_on_and_needs_a_choice_when_it_fails():
    protocol, tracker = {"fixation": "none"}, {"kind": "fake-eyelink"}
    run = answering(Rehearsal("plinko", stimuli=ONE, tracker=tracker, protocol=protocol))
    run.later(0, EYELINK)
    run.sleep(0.1)
    view = SetupView(target_px=(100, 200), beep="target")
    run.on(SetupRequest, (0.1, view), *tap(0.2, "escape"), (0.5, result(False)))
    for cue in (*tap(1, "c"), *tap(2, "g")):
        run.later(*cue)
    run.run()
    assert [key.key for key in run.of(SetupKey)] == ["escape", "escape"]
    assert len(run.tones) == 2
    assert any(view.target_px == (100, 200) for _, view in run.views)
    assert run.ends[0].flags == ["uncalibrated"]
    assert not run.of(Phase, name="paused")


@pytest.mark.parametrize("condition", ["vision", "sound", "sound-occluded"])
def test_in_the_sound_conditions_each_collision_is_heard_before_the_box_is_shown(condition):
    run = answering(Rehearsal("plinko", stimuli=ONE, protocol={"condition": condition})).run()
    (scene,), onset_t = run.of(Scene), run.of(Trial, event="onset")[0].t
    assert scene.condition == condition
    balls = {(t >= onset_t) for t, view in run.views if view.ball}
    assert balls == (set() if condition == "sound-occluded" else {True})
    if condition == "vision":
        assert not run.tones
        return
    ((played_t, tones),) = run.tones
    hits = true_drop(decode_scene(scene.scene, "")[1]).collisions
    assert [tone.time_s for tone in tones] == [0, *(hit.time_s for hit in hits)]
    assert played_t + tones[-1].time_s < onset_t


def test_the_simulated_person_mostly_answers_well():
    run = Rehearsal("plinko", True, 0.05, stimuli={"generate": True, "trials": 20}).run()
    assert np.mean([end.score for end in run.ends]) > 0.55
