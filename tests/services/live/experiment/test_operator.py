from itertools import groupby

import msgspec
import pytest

from caromlab.services.live.screen.display import Close, Focus
from caromlab.streaming.messages.gaze import SetupRequest, SetupResult, Tracker
from caromlab.streaming.messages.system import Control, Note, OperatorState
from caromlab.streaming.messages.task import Phase, Scene, Trial
from tests.services.live.experiment.rehearsal import Rehearsal, tap


@pytest.fixture
def run():
    """Three Plinko trials, each answered after a second."""
    tables = {"tracker": {"kind": "fake-eyelink"}, "protocol": {"fixation": "timed"}}
    run = Rehearsal("plinko", tick_s=0.01, stimuli={"generate": True, "trials": 3}, **tables)
    run.on(
        SetupRequest, (0.5, SetupResult(action="calibrate", ok=True, text="")), action="calibrate"
    )
    return run.on(Trial, *tap(1, "1"), event="onset")


WELL = Tracker(kind="eyelink", simulated=False, rate_hz=1000, eye="right", screen_px=(1, 1))


def command(time_s, name, trial=0):
    return time_s, Control(command=name, trial=trial)


def waits(run):
    return [name for name, _ in groupby(s.waiting for s in run.of(OperatorState)) if name]


def course(run):
    positions = {scene.trial: scene.position for scene in run.of(Scene)}
    steps = [step for step in run.of(Trial) if step.event != "onset"]
    return [f"{positions[step.trial]} {' '.join([step.event, *step.flags])}" for step in steps]


def test_a_pause_lets_the_trial_finish_and_lasts_until_resume(run):
    run.on(Trial, command(0.2, "pause"), command(20, "resume"), event="onset", trial=1).run()
    assert course(run) == ["1 end", "2 end", "3 end"]
    assert run.ends[0].t <= run.of(Phase, name="paused")[0].t < 5
    assert run.of(Scene, trial=2)[0].t > 20


def test_recalibration_comes_between_two_trials(run):
    run.on(Trial, command(0.2, "recalibrate"), event="onset", trial=2).run()
    (request,) = run.of(SetupRequest)
    assert run.ends[1].t <= request.t < run.of(Scene, trial=3)[0].t
    assert course(run) == ["1 end", "2 end", "3 end"]


def test_redo_in_a_trial_breaks_it_off_and_shows_it_again_under_a_new_number(run):
    run.on(Trial, command(0.9, "redo"), event="onset", trial=2).run()
    assert course(run) == ["1 end", "2 abort redo", "2 end", "3 end"]
    assert [end.trial for end in run.ends] == [1, 3, 4]


def test_redo_between_trials_takes_the_last_one_back(run):
    run.on(Trial, command(0.1, "redo"), event="end", trial=1).run()
    assert course(run) == ["1 end", "2 abort postponed", "1 abort redo", "1 end", "2 end", "3 end"]


@pytest.mark.parametrize("cue", [command(0.2, "abort"), (0.2, Close())])
def test_abort_and_the_close_button_end_the_session_at_once(run, cue):
    run.on(Trial, cue, event="onset", trial=2).run()
    assert course(run) == ["1 end", "2 abort operator"]
    assert run.of(Phase)[-1].name == "aborted"


def test_escape_pauses_at_once_and_the_participants_key_does_not_go_on(run):
    keys = (*tap(0.2, "escape"), *tap(3, "space"), *tap(9, "return"))
    run.on(Trial, *keys, event="onset", trial=1).run()
    assert course(run) == ["1 abort operator", "1 end", "2 end", "3 end"]
    assert run.of(Scene, trial=2)[0].t > 9


def test_a_trial_does_not_start_if_the_keyboard_is_lost_during_the_fixation(run):
    run.on(Scene, (0.4, Focus(False)), (5, Focus(True)), trial=1).run()
    assert course(run) == ["1 abort postponed", "1 end", "2 end", "3 end"]


@pytest.mark.parametrize("crash", [False, True])
def test_a_lost_tracker_flags_the_trial_and_the_next_waits_for_a_new_calibration(run, crash):
    lost, back = (
        msgspec.structs.replace(WELL, connected=connected, needs_calibration=True)
        for connected in (False, True)
    )
    if crash:
        lost = Note(kind="crash", text="gaze stopped", level="alarm", data={"worker": "gaze"})
    run.later(0, WELL)
    run.on(Trial, (0.2, lost), (9, back), event="onset", trial=1).on(
        SetupRequest, (0.4, WELL)
    ).run()
    assert course(run) == ["1 end tracker_lost", "2 end", "3 end"]
    assert 9 < run.of(SetupRequest)[0].t < run.of(Scene, trial=2)[0].t


def test_a_crash_from_before_the_tracker_s_last_word_holds_nothing_up(run):
    old = Note(t=-5, kind="crash", text="gaze stopped", level="alarm", data={"worker": "gaze"})
    run._inbox += [msgspec.structs.replace(WELL, t=-1), old]
    assert course(run.run()) == ["1 end", "2 end", "3 end"]


@pytest.mark.parametrize(
    "cause", [{"kind": "key_link"}, {"kind": "crash", "data": {"worker": "lsl-keys"}}]
)
def test_a_lost_stream_of_keys_flags_the_trial_and_the_next_waits_for_it(cause):
    run = Rehearsal("plinko", stimuli={"generate": True, "trials": 2}, lsl={"keys_stream": "box"})
    lost, back = Note(text="", level="alarm", **cause), Note(kind="key_link", text="")
    run.on(Trial, *tap(1, "1"), event="onset")
    run.on(Trial, (0.2, lost), (9, back), event="onset", trial=1).run()
    assert course(run) == ["1 end keys_lost", "2 end"]
    assert run.of(Scene, trial=2)[0].t > 9


def test_a_redo_in_a_pause_holds_though_the_session_ends_there(run):
    cues = command(0.2, "pause"), command(3, "redo"), command(4, "abort")
    assert course(run.on(Trial, *cues, event="onset", trial=1).run()) == ["1 end", "1 abort redo"]


@pytest.mark.parametrize("gap_s", [0, 0.05, 0.3])
@pytest.mark.parametrize("named", [0, 1, 2])
@pytest.mark.parametrize("event", ["onset", "end"])
def test_a_double_click_on_redo_takes_one_trial(run, event, named, gap_s):
    clicks = command(0.1, "redo", 2), command(0.1 + gap_s, "redo", named)
    run.on(Trial, *clicks, event=event, trial=2).run()
    assert [step.trial for step in run.of(Trial, flags=["redo"])] == [2]
    assert len(run.of(Note, kind="ignored")) == 1


def test_a_redo_that_comes_late_takes_the_trial_that_it_names_and_only_once(run):
    for trial in (2, 3, 4):
        run.on(Trial, command(0.1, "redo", 1), event="onset", trial=trial)
    run.run()
    assert course(run) == ["1 end", "2 end", "1 abort redo", "1 end", "3 end"]


def test_a_trial_keeps_its_number_and_counts_its_attempts(run):
    run.on(Trial, command(0.1, "redo"), event="end", trial=1)
    run.on(Trial, command(0.9, "redo"), event="onset", trial=3)
    run.on(Trial, (0.1, lambda: run.sleep(0.5)), event="onset", trial=4).run()
    offered = [label for label, _ in groupby(s.redo_label for s in run.of(OperatorState)) if label]
    assert offered == [
        "trial 1",
        "trial 1 (attempt 2)",
        "trial 1 (attempt 3)",
        "trial 2",
        "trial 3",
    ]
    assert any("trial 1 (attempt 3) dropped" in note.text for note in run.of(Note))


def test_a_second_pause_cancels_nothing_and_the_state_tells_each_step(run):
    cues = command(0.2, "pause"), command(0.3, "pause"), command(5, "pause"), command(9, "resume")
    states = run.on(Trial, *cues, event="onset", trial=1).run().of(OperatorState)
    steps = [step for step, _ in groupby((state.paused, state.waiting) for state in states)]
    assert (steps[:3], steps[-1]) == ([(False, ""), (True, ""), (True, "operator")], (False, ""))
    assert run.of(Scene, trial=2)[0].t > 9
    assert states[-1].commands == []


def test_with_the_tracker_unplugged_the_operator_can_pause_resume_and_go_on_without(run):
    lost = msgspec.structs.replace(WELL, connected=False)
    cues = command(3, "pause"), command(4, "resume"), command(5, "recalibrate"), command(6, "skip")
    run.on(Trial, (0.2, lost), *cues, event="onset", trial=1)
    run.on(Trial, (0, WELL), event="end", trial=2).run()
    assert waits(run) == ["tracker", "operator", "tracker"]
    assert run.of(OperatorState, waiting="tracker")[0].commands == [
        "pause",
        "skip",
        "redo",
        "abort",
    ]
    assert course(run) == ["1 end tracker_lost", "2 end tracker_lost", "3 end"]
    assert (len(run.of(Note, kind="ignored")), run.of(SetupRequest)) == (1, [])


@pytest.mark.parametrize(("last", "steps"), [("skip", ["1 end uncalibrated"]), ("abort", [])])
def test_after_a_failed_calibration_every_way_on_is_open_to_the_monitor(last, steps):
    tables = {"tracker": {"kind": "fake-eyelink"}, "protocol": {"fixation": "timed"}}
    run = Rehearsal("plinko", tick_s=0.01, stimuli={"generate": True, "trials": 1}, **tables)
    run.later(0, msgspec.structs.replace(WELL, needs_calibration=True))
    run.sleep(0.1)
    run.on(SetupRequest, (0.5, SetupResult(action="calibrate", ok=False, text="2.4 deg")))
    names = "pause", "resume", "recalibrate", last, last
    for cue in (*map(command, range(2, 7), names), command(4.1, "recalibrate")):
        run.later(*cue)
    run.on(Trial, *tap(1, "1"), event="onset").run()
    failed = run.of(OperatorState, waiting="calibration")[0]
    assert failed.commands == ["pause", "recalibrate", "skip", "abort"]
    assert "2.4 deg" in failed.text
    assert waits(run) == ["calibration", "operator", "calibration", "calibration"]
    assert (course(run), len(run.of(SetupRequest))) == (steps, 2)
