import math

import pytest

from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import get_task
from caromlab.services.records.assembly import assemble_trials
from caromlab.services.records.gaze import trial_gaze
from caromlab.services.records.session import read_session
from caromlab.streaming.messages.system import Health
from caromlab.streaming.messages.task import Click, KeyEdge, Scene, Trial
from caromlab.streaming.recording import Recording
from tests.recordings import DURATION_S, TABLE, scene, sent_by, trial


def assemble(messages):
    messages = sorted(messages, key=lambda message: message.t)
    return assemble_trials(
        *([m for m in messages if type(m) is k] for k in (Scene, Trial, KeyEdge, Health, Click))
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


def bare(number, onset_t, length_s=DURATION_S, **end):
    """A trial with no keys."""
    return [
        scene(number, onset_t - 0.2),
        Trial(t=onset_t, trial=number, event="onset"),
        Trial(t=onset_t + length_s, trial=number, event="end", **end),
    ]


def key(t, action="red", down=True):
    return KeyEdge(t=t, action=action, down=down)


def outcome(record):
    return record.response, record.score, record.flags


@pytest.mark.parametrize("again", ["lab#2", "renamed#1"])
@pytest.mark.parametrize("died_in_a_trial", [True, False])
def test_a_key_that_a_dead_script_left_down_answers_nothing(again, died_in_a_trial):
    begun = bare(1, 1.0)[:2] * died_in_a_trial
    *_, record = assemble([*sent_by("lab#1", *begun, key(1.2)), *sent_by(again, *bare(2, 5.0))])
    assert outcome(record) == ("none", 20, [])


def test_a_key_client_answers_for_as_long_as_it_lives():
    box = sent_by("box#1", key(0.5), Health(t=3.2, sent={}))
    records = assemble([*box, *sent_by("lab#1", *bare(1, 1.0), *bare(2, 3.0), *bare(3, 5.0))])
    expected = [("red", 120, []), ("red", 120, ["keys_lost"]), ("none", 20, [])]
    assert list(map(outcome, records)) == expected


def test_a_key_client_that_starts_again_has_no_key_down():
    boxes = *sent_by("box#1", key(1.05)), *sent_by("box#2", key(1.55, "green"))
    (record,) = assemble([*boxes, *sent_by("lab#1", *bare(1, 1.0))])
    assert record.actions.tolist() == [1] * 5 + [2] * 6


@pytest.mark.parametrize(
    ("end_s", "release_s", "response"),
    [(1.049, 1.0495, "red"), (1.0, 1.01, "red"), (1.5, 1.2, "red"), (1.5, 1.02, "none")],
)
def test_response_and_score_are_read_at_one_moment(end_s, release_s, response):
    (record,) = assemble([*bare(1, 1.0, end_s), key(0.9), key(1 + release_s, down=False)])
    polls_held = 11 if response == "red" else 10
    assert outcome(record) == (response, pytest.approx(20 + 100 * polls_held / 11), [])


@pytest.mark.parametrize(
    ("actions", "response", "flags"),
    [
        (["red", "space"], "red", ["unknown_action"]),
        (["Red"], "red", []),
        (["red", "none"], "red", []),
        (["left"], None, ["unknown_action"]),
    ],
)
def test_an_unknown_action_never_becomes_a_counted_none(actions, response, flags):
    (record,) = assemble([*bare(1, 1.0), *(key(1.05, action) for action in actions)])
    assert (record.response, record.counted, record.flags) == (response, bool(response), flags)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("rt_s", value) for value in (-3, 400, math.inf)),
        *(("score", value) for value in (121, -math.inf)),
        *(("frames", value) for value in (-1, 2**64 - 1)),
        ("dropped_frames", -1),
        ("response", "z"),
        ("answer", "blue"),
    ],
)
def test_an_impossible_field_of_end_is_flagged_and_derived(field, value):
    (record,) = assemble([*bare(1, 1.0, **{field: value}), key(1.35)])
    assert outcome(record) == ("red", pytest.approx(20 + 100 * 8 / 11), [f"invalid_{field}"])
    assert (record.answer, record.rt_s, record.frames) == ("red", 0.4, (None, None))


@pytest.mark.parametrize("late_s", [-0.5, 0.001, 0.3])
def test_with_a_reused_number_each_onset_gets_its_own_scene(late_s):
    messages = []
    for onset_t, name in ((1.0, "a"), (3.0, "b"), (5.0, "c")):
        messages += [scene(1, onset_t + late_s, name=name), *bare(1, onset_t)[1:]]
    assert [record.name for record in assemble(messages)] == ["a", "b", "c"]


def test_with_a_reused_number_an_abort_before_the_onset_leaves_the_last_trial_alone():
    (record,) = assemble([*bare(1, 1.0), scene(1, 3.0), Trial(t=3.1, trial=1, event="abort")])
    assert record.status == "finished"


def test_a_scene_that_is_shown_again_without_being_sent_again_is_kept():
    steps = *bare(1, 1.0)[1:], *bare(1, 3.0)[1:]
    messages = [scene(1, 0.9, name="a"), *steps, scene(1, 4.1, name="b")]
    assert [record.name for record in assemble(messages)] == ["a", "a"]


@pytest.mark.parametrize("second", ["lab#2", "other#1"])
def test_two_clients_at_once_keep_their_own_scenes_keys_and_ends(second):
    own = sent_by("lab#1", *bare(1, 1.0), key(0.9))
    others = sent_by(second, scene(1, 0.95, name="b"), *bare(1, 1.2)[1:], key(1.1, "green"))
    one, two = assemble([*own, *others])
    assert (one.name, one.end_t, outcome(one)) == (TABLE.name, 2.05, ("red", 120, []))
    assert (two.name, two.end_t, outcome(two)) == ("b", 2.25, ("green", -80, ["renumbered"]))


@pytest.mark.parametrize("second", ["lab#2", "other#1"])
@pytest.mark.parametrize("event", ["end", "abort"])
def test_another_client_does_not_take_over_an_end(second, event):
    stop = Trial(t=1.5, trial=1, event=event, response="green", source=second)
    (record,) = assemble([*sent_by("lab#1", *bare(1, 1.0), key(0.9)), stop])
    assert (record.status, record.response) == ("finished", "red")


def test_a_restarted_script_can_abort_the_trial_that_it_died_in():
    abort = Trial(t=9.0, trial=1, event="abort", source="lab#2")
    (record,) = assemble([*sent_by("lab#1", *bare(1, 1.0)[:2]), abort])
    assert record.status == "aborted"


def test_a_trial_reads_only_its_own_edges_however_long_the_session():
    records = assemble([m for number in range(1, 301) for m in trial(number, 2.0 * number)])
    read = [record.keys.between("", record.onset_t, record.end_t) for record in records]
    assert {len(edges) for edges in read} == {1}
