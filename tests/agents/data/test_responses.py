import numpy as np
import pytest

from caromlab.agents.data import dataset
from caromlab.agents.data.dataset import from_actions
from caromlab.agents.data.gaze_csv import add_gaze
from caromlab.agents.data.response_csv import load_responses
from caromlab.envs.errors import InputError
from caromlab.envs.plinko.documents import make_world
from caromlab.envs.task import get_task
from tests.recordings import TABLE

WORLDS = [make_world(f"world_{n}", (), hole) for n, hole in ((7, 1), (12, 2), (30, 3))]
CHOICES = "participant,scene,response,rt_ms\na,world_7,1,1000\na,12,3,2000\nb,WORLD_7,2,4000\n"
ONE = TABLE.name  # It has 11 steps, the last at 1.05 s.


@pytest.fixture
def load(tmp_path):
    def run(text, task="plinko"):
        (tmp_path / "a.csv").write_text(text, "utf-8")
        scenes = WORLDS if task == "plinko" else [TABLE]
        return load_responses(tmp_path / "a.csv", get_task(task), scenes)

    return run


def test_choices_land_on_their_person_and_scene(load):
    data = load(CHOICES)
    assert data.people == ("a", "b")
    assert data.actions.tolist() == [[0, 2], [1, -1]]
    assert data.shares.tolist() == [[0.5, 0.5, 0], [0, 0, 1]]
    assert np.exp(data.mean_log_rt) == pytest.approx([2000, 2000])
    assert data.notes == ("Scenes left out, since none of these trials counts on them: world_30.",)


def test_every_trial_is_a_row_and_those_that_do_not_count_say_why(load):
    data = load(
        "subject,world,choice,rt_s,practice,counted,condition\n"
        "a,warm-up,1,1,TRUE,,\na,7,3,1,,false,\na,7,1,1.5,,,vision\na,7,2,6,,,\n"
        "a,12,,,,,\na,30,3,1,,,sound\n"
    )
    names = "order", "scene", "viewing", "response", "answer", "rt_ms", "reason"
    assert data.trials.select(names).rows() == [
        (1, "warm-up", 1, "1", None, 1000, "practice"),
        (2, "world_7", 1, "3", "1", 1000, "marked as not counted"),
        (3, "world_7", 2, "1", "1", 1500, None),
        (4, "world_7", 3, "2", "1", 6000, None),
        (5, "world_12", 1, None, "2", None, "without a response"),
        (6, "world_30", 1, "3", "3", 1000, None),
    ]
    usual = data.for_analysis()
    assert (usual.counts.tolist(), np.exp(usual.mean_log_rt)) == ([[1, 1, 0]], pytest.approx(3000))
    assert (usual.actions.tolist(), usual.rt_ms.tolist()) == ([[0]], [[1500]])
    for said in ("practice: 1", "not counted: 1", "response: 1, of a", "condition ('sound'): 1"):
        assert said in " ".join(usual.notes)


def test_further_columns_are_labels(load):
    header = "participant,scene,response,age,code,order,answer,,x,x\n"
    data = load(header + "a,7,1,31,007,2,yes,,,\na,7,2,31,8,1,no,,,\n")
    labels = data.trials.select("age", "code", "viewing", "answer_given")
    assert labels.rows() == [(31, "007", 2, "yes"), (31, "8", 1, "no")]
    assert data.actions.tolist() == [[1]]
    rows = f"a,{ONE},0,red,left,3\na,{ONE},0.5,green,left,4\n"
    keys = load("participant,scene,time_s,key,hand,pupil\n" + rows, "bumper")
    assert (keys.trials["hand"].to_list(), "pupil" in keys.trials) == (["left"], False)


def test_what_is_simulated_or_spelled_alike_is_said_to_be(load):
    header = "participant,scene,response,simulated\n"
    data = load(header + "a,7,1,\nA,7,2,\nc,7,3,true\n")
    assert data.people == ("a", "A")
    for said in ("simulated: 1", "different people: a, A"):
        assert said in " ".join(data.notes)
    assert "are simulated" in load(header + "c,7,3,true\n").notes[0]


def test_conditions_keep_their_names_and_are_pooled_only_when_asked(load):
    one = "participant,scene,response,condition\na,7,1,Dim light\n"
    two = one + "b,7,2,blur\n"
    assert load(one).conditions == ("Dim light",)
    assert load(one).for_analysis().people == ("a",)
    both = load(two)
    for name in ("counts", "shares", "mean_log_rt", "actions", "rt_ms", "gaze"):
        with pytest.raises(InputError, match="conditions 'Dim light', 'blur'; choose one"):
            getattr(both, name)
    with pytest.raises(InputError, match="choose one"):
        both.for_analysis()
    assert both.by_condition()["blur"].people == both.for_analysis("blur").people == ("b",)
    assert both.for_analysis(["blur", "Dim light"]).for_analysis().counts.tolist() == [[1, 1, 0]]
    assert both.to_frame().select("condition", "p_2").rows() == [("Dim light", 0), ("blur", 1)]
    assert load(two + "c,7,3,Vision\n").for_analysis().people == ("c",)
    with pytest.raises(InputError, match="no condition 'dim'; it has 'Dim light'"):
        load(one).for_analysis("dim")


def test_agents_observe_the_condition_that_people_had(load):
    data = load("participant,scene,response,condition\na,7,1,Sound_Occluded\nb,7,1,\n")
    seen = data.for_analysis("sound-occluded").episodes()[0].observations
    np.testing.assert_equal(seen, data.task.episode(WORLDS[0], "sound-occluded").observations)
    assert not np.array_equal(seen, data.for_analysis().episodes()[0].observations)
    with pytest.raises(InputError, match="analyse one at a time"):
        data.for_analysis(["vision", "sound_occluded"])


def test_counts_keep_their_conditions(load):
    rows = [f"{ONE},{(i + 1) / 10},{n},1,0,{c}\n" for i in range(11) for n, c in enumerate("ab")]
    data = load("scene,time_s,red,green,none,condition\n" + "".join(rows), "bumper")
    assert [d.counts[0].tolist() for d in data.by_condition().values()] == [[0, 0, 1], [0, 1, 1]]
    assert data.for_analysis(["a", "b"]).counts[0].tolist() == [0, 1, 2]


def test_gaze_is_of_the_condition_of_its_responses(load, tmp_path):
    data = load("participant,scene,response,condition\na,7,1,blur\n")
    rows = "a,7,100,200,vision\na,7,300,200,blur\n"
    (tmp_path / "gaze.csv").write_text("participant,scene,x,y,condition\n" + rows)
    assert add_gaze(data, tmp_path / "gaze.csv").gaze.x.tolist() == [300]


def test_rows_that_are_no_trial_are_left_out_whatever_they_hold(load):
    rows = "a,,space,[],\n,NA,0,5400,\na,7,2,800,\na,demo,left,soon,true\n"
    data = load("participant,scene,response,rt_ms,practice\n" + rows)
    assert (data.actions.tolist(), data.rt_ms.tolist()) == ([[1]], [[800]])
    assert "without a scene: 2" in data.notes[0]
    keys = load(f"participant,scene,time_s,key\na,,,space\na,{ONE},0,red\n", "bumper")
    assert keys.actions.tolist() == [[1] * 11]


@pytest.mark.parametrize("time", ["0", "-999", "timeout", "900000"])
def test_the_time_on_a_row_with_no_answer_is_ignored(load, time):
    data = load(f"participant,scene,response,rt_ms\na,7,1,800\na,12,,{time}\n")
    assert data.rt_ms.tolist() == [[800]]


def test_whole_numbers_match_however_they_are_written(load, tmp_path):
    data = load("participant,scene,response,counted\n04,7.0,1.0,1.0\n04,012,3.0,1.0\n")
    assert (data.people, data.actions.tolist()) == (("04",), [[0, 2]])
    (tmp_path / "gaze.csv").write_text("participant,scene,x,y\n4.0,12.0,300,200\n")
    assert add_gaze(data, tmp_path / "gaze.csv").gaze.scene.tolist() == [1]


@pytest.mark.parametrize(("column", "usual", "odd"), [("rt_ms", 900, 0.9), ("rt_s", 0.9, 900)])
def test_one_person_in_another_unit_is_named(load, column, usual, odd):
    rows = f"a,7,1,{usual}\na,12,1,{usual}\nb,7,1,{odd}\nc,7,1,{usual}\n"
    with pytest.raises(InputError, match=f"for b its median is {odd}; .* convert those rows"):
        load(f"participant,scene,response,{column}\n" + rows)


def test_each_person_may_have_a_time_column_of_their_own(load):
    data = load("participant;scene;response;rt_ms;rt_s\na;7;1;900;\nb;7;1;;1,125\n")
    assert data.rt_ms.tolist() == [[900], [1125]]


def test_an_accent_makes_one_person_however_it_is_encoded(load):
    data = load("participant,scene,response\nJos\u00e9,7,1\nJose\u0301,12,2\n")
    assert data.people == ("Jos\u00e9",)


def test_ms_in_a_column_of_seconds_are_refused(load):
    with pytest.raises(InputError, match="median is 2400; if it is in ms, call the column rt_ms"):
        load("participant,scene,response,rt_s\na,7,1,2400\n")


@pytest.mark.parametrize(("numbers", "x"), [((2, 5), [300, 100]), ((1, 9), [100, 300])])
def test_gaze_goes_to_its_viewing_by_trial_number_or_else_by_order(load, tmp_path, numbers, x):
    data = load("participant,scene,response,trial\n" + "".join(f"a,7,1,{n}\n" for n in numbers))
    (tmp_path / "gaze.csv").write_text("participant,scene,trial,x,y\na,7,5,100,200\na,7,2,300,200")
    data = add_gaze(data, tmp_path / "gaze.csv")
    assert data.gaze.x.tolist() == x
    assert data.select_trials(viewing=2).gaze.x.tolist() == x[1:]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a\0,7,1,900", "line 2: participant is 'a.x00', but must be an id"),
        ("a,7,0,900", "line 2: response is 0, but must be one of 1, 2, 3"),
        ("a,8,1,900", "line 2: scene is 8, but must be one of the scenes given"),
        (",7,1,900", "line 2: participant is empty"),
        ("a,7,1,-4", "line 2: rt_ms is -4, but must be above 0"),
        ("a,7,1,2.4", "if it is in seconds, call the column rt_s"),
        ("a,7,,", "there are no responses"),
    ],
)
def test_a_bad_choice_is_refused_with_its_line(load, row, cause):
    with pytest.raises(InputError, match=f"a.csv.*{cause}"):
        load(f"participant,scene,response,rt_ms\n{row}\n")


def test_too_many_people_and_steps_are_refused(load, monkeypatch):
    monkeypatch.setattr(dataset, "MAX_CELLS", 5)
    with pytest.raises(InputError, match="2 people on 3 steps are too many"):
        load(CHOICES)


def test_key_changes_and_polls_give_the_same_series(load):
    keys = ["none"] * 2 + ["green"] * 3 + ["none"] + ["red"] * 5
    polls = "".join(f"a,{ONE},{min((i + 1) / 10, 1.05)},{key}\n" for i, key in enumerate(keys))
    changes = f"b,{ONE},0.23,green\nb,{ONE},0.58,\nb,{ONE},0.7,Red\n"
    data = load("participant,scene,time_s,key\n" + polls + changes, "bumper")
    assert data.actions.tolist() == [[0, 0, 2, 2, 2, 0, 1, 1, 1, 1, 1]] * 2


def test_a_trial_column_tells_repeats_apart(load):
    rows = f"a,{ONE},0,green,9\na,{ONE},0,red,4\n"
    data = load("participant,scene,time_s,key,trial\n" + rows, "bumper")
    assert (set(data.actions[0]), data.counts.tolist()) == ({1}, [[0, 1, 1]] * 11)
    with pytest.raises(InputError, match="line 3: a second key"):
        load("participant,scene,time_s,key,other\n" + rows, "bumper")


def test_rows_may_be_in_any_order_only_if_their_trial_is_numbered(load):
    rows = f"a,{ONE},0.7,red,1\na,{ONE},0.2,green,1\n"
    data = load("participant,scene,time_s,key,trial\n" + rows, "bumper")
    assert data.actions.tolist() == [[0] + [2] * 5 + [1] * 5]
    for header in ("participant,scene,time_s,key,other", "participant,trial,time_s,key,other"):
        with pytest.raises(InputError, match=r"line 3: .* time goes backwards; .* called trial"):
            load(f"{header}\n{rows}", "bumper")


def test_one_trial_number_in_two_sessions_is_two_viewings(load):
    rows = f"a,{ONE},0,red,1,mon\na,{ONE},0.5,green,1,tue\n"
    data = load("participant,scene,time_s,key,trial,session\n" + rows, "bumper")
    assert data.actions.tolist() == [[1] * 11]


def test_swapped_colours_are_asked_about_and_then_undone(load):
    rows = f"a,{ONE},0,green,no\nb,{ONE},0.3,green,yes\nb,{ONE},0.9,none,yes\n"
    with pytest.raises(InputError, match=r"line 3: .* Are the keys as shown\?"):
        load("participant,scene,time_s,key,Colors swapped\n" + rows, "bumper")
    data = load("participant,scene,time_s,shown_key,swapped\n" + rows, "bumper")
    assert data.actions.tolist() == [[2] * 11, [0] * 2 + [1] * 6 + [0] * 3]


def test_a_column_of_keys_that_was_lost_is_refused(load):
    with pytest.raises(InputError, match="key is empty throughout"):
        load(f"participant,scene,time_s,key\na,{ONE},0.7,\n", "bumper")


def test_times_in_ms_are_refused(load):
    with pytest.raises(InputError, match="time_s is 700, but must be seconds within"):
        load(f"participant,scene,time_s,key\na,{ONE},700,red\n", "bumper")


def test_counts_give_shares_but_no_people(load):
    rows = "".join(f"{ONE},{(i + 1) / 10},{i},1,{11 - i}\n" for i in range(11))
    data = load("scene,time_s,red,green,none\n" + rows, "bumper")
    assert data.counts[3].tolist() == [8, 3, 1]
    with pytest.raises(InputError, match="has only counts"):
        data.select_people(["a"])


def test_a_mouse_is_never_pooled_with_an_eye(load, tmp_path):
    header, file = "participant,scene,x,y,gaze_simulated\n", tmp_path / "gaze.csv"
    file.write_text(header + "a,7,100,300,false\nb,7,200,300,true\n")
    assert add_gaze(load(CHOICES), file).gaze.x.tolist() == [100]
    file.write_text(header + "b,7,200,300,true\n")
    assert "is simulated, replayed or a mouse" in " ".join(add_gaze(load(CHOICES), file).notes)


def test_subsets_keep_responses_and_gaze_together(load, tmp_path):
    (tmp_path / "gaze.csv").write_text(
        "participant,scene,time_ms,x_image,y_image\n"
        "b,7,4,300,250\na,12,8,151.229,250\na,12,12,,\nb,12,0,300,250\n"
    )
    data = add_gaze(load(CHOICES), tmp_path / "gaze.csv")
    assert "on trials without a response: 1" in data.notes[-1]
    only_b = data.select_people(["b"])
    assert [scene.name for scene in only_b.scenes] == ["world_7"]
    assert np.ravel(only_b.gaze) == pytest.approx([0, 0, 0.004, 350, 350])
    turned = data.select_scenes([1, 0])
    assert turned.actions.tolist() == [[2, 0], [-1, 1]]
    assert turned.gaze.x[turned.gaze.scene == 0][0] == pytest.approx(178.571, abs=1e-2)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,7,960,540", "must be in scene units"),
        ("a,7,0.5,0.5", "scene units"),
        ("c,7,1,1", "of c"),
    ],
)
def test_gaze_in_other_units_or_of_strangers_is_refused(load, tmp_path, row, cause):
    (tmp_path / "gaze.csv").write_text(f"participant,scene,x,y\n{row}\n")
    with pytest.raises(InputError, match=cause):
        add_gaze(load(CHOICES), tmp_path / "gaze.csv")


@pytest.mark.parametrize("lost", ["-32768,-32768", "1e8,1e8", "0,0", "-1,-1", "9999,300", "300,"])
def test_what_trackers_write_for_no_eye_is_missing(load, tmp_path, lost):
    rows = f"a,7,{lost}\n" * 4 + "a,7,200,300\na,7,400,300\na,7,-90,300\n"
    (tmp_path / "gaze.csv").write_text("participant,scene,x,y\n" + rows)
    gaze = add_gaze(load(CHOICES), tmp_path / "gaze.csv").gaze
    assert np.isnan([gaze.x[:4], gaze.y[:4]]).all()
    assert gaze.x[4:].tolist() == [200, 400, -90]


@pytest.mark.parametrize(
    ("column", "samples", "cause"),
    [
        ("time_s", ["7,0", "7,400"], "line 3: a sample at 400 s, in a trial of at most 1 s"),
        ("time_ms", ["7,7712000", "7,7712002"], "from the scene's onset"),
        ("time_ms", ["7,0.02", "7,0.04"], "the samples of a come faster"),
        ("time_s", ["7,0.1", "7,0.5", "7,0.2"], "line 4: .* called trial"),
        ("time_s", ["7,0.3", "12,0.1", "7,0.6"], "line 4: .* called trial"),
    ],
)
def test_gaze_times_that_do_not_fit_their_trial_are_refused(load, tmp_path, column, samples, cause):
    rows = "".join(f"a,{sample},200,300\n" for sample in samples)
    (tmp_path / "gaze.csv").write_text(f"participant,scene,{column},x,y\n" + rows)
    with pytest.raises(InputError, match=cause):
        add_gaze(load(CHOICES), tmp_path / "gaze.csv")


def test_actions_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match=r"\(1, 3\), not \(1, 2\)"):
        from_actions("made", get_task("plinko"), WORLDS, ["a"], [[0, 1]])
