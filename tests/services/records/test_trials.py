import pytest

from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import get_task
from caromlab.services.records.gaze import trial_gaze
from caromlab.services.records.session import read_session
from caromlab.services.records.trials import assemble_trials
from caromlab.streaming.messages.task import KeyEdge, Scene, Trial
from caromlab.streaming.recording import Recording
from tests.recordings import TABLE, scene, trial


def assemble(messages):
    messages = sorted(messages, key=lambda message: message.t)
    return assemble_trials(
        *([m for m in messages if type(m) is k] for k in (Scene, Trial, KeyEdge))
    )


def test_only_finished_trials_beyond_practice_count(known):
    with Recording(known) as recording:
        session = read_session(recording)
    statuses = ["finished"] * 3 + ["redone", "aborted", "unfinished"]
    assert [trial.status for trial in session.trials] == statuses
    assert [trial.number for trial in session.counted] == [2, 3]


def test_a_swapped_trial_reads_as_the_same_trial_unswapped():
    plain, swapped = assemble([*trial(1, 1.0), *trial(2, 3.0, swapped=True)])
    for each in (plain, swapped):
        assert (each.scene, each.response, each.answer) == (TABLE, "red", "red")
        assert each.actions.tolist() == [0] * 3 + [1] * 8
        assert (each.rt_s, each.score) == pytest.approx((0.4, 20 + 100 * 8 / 11))


def test_gaze_comes_in_scene_units_from_the_onset(known):
    with Recording(known) as recording:
        _, gaze = trial_gaze(recording, read_session(recording).counted)
    assert len(gaze.time_s) == 1050
    assert (gaze.time_s[0], set(gaze.x), set(gaze.y)) == (pytest.approx(0.0005), {100}, {200})


def test_a_key_held_from_before_the_onset_counts_and_two_keys_do_not():
    edges = [KeyEdge(t=0.5, action="green", down=True)]
    (record,) = assemble([*trial(1, 1.0), *edges])
    assert record.actions.tolist() == [2] * 3 + [0] * 8


def test_a_script_that_counts_from_one_again_merges_no_trials():
    first, again = assemble([*trial(1, 1.0), *trial(1, 3.0, swapped=True)])
    assert (first.number, first.flags, first.shown.swapped) == (1, [], False)
    assert (again.number, again.flags, again.shown.swapped) == (2, ["renumbered"], True)


def test_polls_after_an_early_end_are_not_made_up():
    events = [Trial(t=1.0, trial=1, event="onset"), Trial(t=1.45, trial=1, event="end")]
    (record,) = assemble([scene(1, 0.9), *events])
    assert record.actions.tolist() == [0] * 5 + [-1] * 6


def test_a_trial_with_an_unreadable_scene_is_kept_and_does_not_count():
    (record,) = assemble(trial(1, 1.0, scene={"walls": 3}))
    assert (record.status, record.counted, record.flags) == (
        "finished",
        False,
        ["unreadable_scene"],
    )


def test_an_outside_plinko_response_is_the_first_key_after_the_onset():
    task = get_task("plinko")
    world = task.generate(1, 0)[0]
    (record,) = assemble(
        [
            Scene(t=0.0, trial=1, name="w", scene=encode_scene(task, world)),
            KeyEdge(t=0.5, action="1", down=True),
            Trial(t=1.0, trial=1, event="onset"),
            KeyEdge(t=1.2, action="", key="space", down=True),
            Trial(t=2.5, trial=1, event="end"),
            KeyEdge(t=2.501, action="3", down=True),
        ]
    )
    assert (record.response, record.answer, record.actions.tolist()) == ("3", str(world.hole), [2])
    assert record.rt_s == pytest.approx(1.501)


def test_a_trial_that_a_crash_cut_off_has_no_known_end():
    crashed, stopped = (
        assemble([scene(1, 0.9), Trial(t=1.0, trial=1, event="onset"), abort])[0]
        for abort in (Trial(t=60.0, trial=1, event="abort", flags=[f]) for f in ("crash", "redo"))
    )
    assert (crashed.status, crashed.cut_off, stopped.cut_off) == ("aborted", True, False)
