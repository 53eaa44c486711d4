import msgspec
import pytest

from caromlab.services.live.screen.display import Close, Focus
from caromlab.streaming.messages.gaze import SetupRequest, SetupResult, Tracker
from caromlab.streaming.messages.system import Control, Note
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


def command(time_s, name):
    return time_s, Control(command=name)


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
    well = Tracker(kind="eyelink", simulated=False, rate_hz=1000, eye="right", screen_px=(1, 1))
    lost, back = (
        msgspec.structs.replace(well, connected=connected, needs_calibration=True)
        for connected in (False, True)
    )
    if crash:
        lost = Note(kind="crash", text="gaze stopped", level="alarm", data={"worker": "gaze"})
    run.later(0, well)
    run.on(Trial, (0.2, lost), (9, back), event="onset", trial=1).on(
        SetupRequest, (0.4, well)
    ).run()
    assert course(run) == ["1 end tracker_lost", "2 end", "3 end"]
    assert 9 < run.of(SetupRequest)[0].t < run.of(Scene, trial=2)[0].t


def test_a_crash_from_before_the_tracker_s_last_word_holds_nothing_up(run):
    well = Tracker(kind="eyelink", simulated=False, rate_hz=1000, eye="right", screen_px=(1, 1))
    old = Note(t=-5, kind="crash", text="gaze stopped", level="alarm", data={"worker": "gaze"})
    run._inbox += [msgspec.structs.replace(well, t=-1), old]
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
