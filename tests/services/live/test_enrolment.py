from collections import Counter
from pathlib import Path

import msgspec
import pytest

from caromlab.envs.errors import InputError
from caromlab.services.live.enrolment import Enrolled, enrol, enrolled, session_name
from caromlab.services.live.experiment.trial_list import make_plan
from caromlab.services.live.resume import resumed_setup
from caromlab.services.live.setup import recording_path
from caromlab.services.rig.file import load_rig, make_rig, write_rig
from caromlab.services.rig.study.base import Study
from caromlab.services.rig.study.loading import load_study
from caromlab.streaming.recorder import create_recording

RIG = make_rig("bumper")
STORED = Path(__file__).parents[2] / "formats" / "study-v1.toml"


class Design(Study):
    task = "bumper"
    groups = ("a", "b", "c")

    def orders(self, group):
        return 4


def enrol_all(ids, earlier=()):
    earlier = list(earlier)
    for name in ids:
        earlier.append(Enrolled(enrol(RIG, Design(), name, earlier)))
    return earlier


def cell(setup):
    return setup.group, setup.order, setup.keys["z"]


def record(rig, study, participant):
    path = recording_path(rig, participant, session_name(rig, study, participant, False))
    setup = enrol(rig, study, participant, enrolled(rig))
    settings = {"rig": study.on(rig), "sitting": setup, "study": study.stored()}
    create_recording(path, msgspec.to_builtins(settings))
    return path, setup


def test_groups_orders_and_keys_are_balanced_and_crossed_whatever_the_ids():
    cells = [cell(each.setup) for each in enrol_all(f"x{7 * n * n}" for n in range(48))]
    assert len(set(cells[:24])) == len(set(cells[24:])) == 24
    assert len({c[:2] for c in cells[:12]}) == 12
    for count in range(1, 49):
        groups = [sum(c[0] == group for c in cells[:count]) for group in "abc"]
        assert max(groups) - min(groups) <= 1


def test_later_people_make_up_for_a_choice_by_hand_and_replace_one_who_was_dismissed():
    chosen = [Enrolled(enrol(RIG, Design(), name, [], "c", 3)) for name in "12"]
    assert Counter(e.setup.group for e in enrol_all("3456", chosen)) == dict.fromkeys("abc", 2)
    first, second = enrol_all("12")
    assert cell(enrol(RIG, Design(), "3", [first, second._replace(dismissed=True)])) == cell(
        second.setup
    )
    with pytest.raises(InputError, match="has no group 'd'"):
        enrol(RIG, Design(), "9", [], group="d")
    with pytest.raises(InputError, match="--order must be from 1 to 4"):
        enrol(RIG, Design(), "9", [], order=5)


def test_someone_who_returns_keeps_their_place_and_in_any_study_their_keys():
    earlier = enrol_all("12345")
    for setup in (each.setup for each in earlier):
        assert enrol(RIG, Design(), setup.participant, earlier) == setup
        assert enrol(RIG, None, setup.participant, earlier).keys == setup.keys


def test_a_second_study_of_one_person_has_a_recording_of_its_own(tmp_path):
    rig = make_rig("bumper", output={"folder": str(tmp_path)})
    record(rig, Design(), "first")
    (one, setup), (two, later) = (record(rig, s, "p") for s in (Design(), load_study(STORED)))
    assert (one.name, two.name) == ("p.sqlite", "p+stored.sqlite")
    assert setup.keys == later.keys == {"m": "red", "z": "green"}
    assert session_name(rig, Design(), "p", resume=True) == ""
    assert session_name(rig, load_study(STORED), "p", resume=True) == "stored"
    assert recording_path(rig, "p+stored") != two


def test_a_resume_needs_the_same_study_but_its_files_may_move(tmp_path):
    rig, study = make_rig("bumper", output={"folder": str(tmp_path)}), load_study(STORED)
    path, setup = record(rig, study, "p")
    text = STORED.read_text().replace("bumper-s", f"{STORED.parent.as_posix()}/bumper-s")
    (moved := tmp_path / "moved.toml").write_text(text)
    assert resumed_setup(path, study.on(rig), "p", False, load_study(moved)) == setup
    moved.write_text(text.replace("1.5", "2.5"))
    with pytest.raises(InputError, match=r"blocks.brief.time_limit_s = 1.5, not 2.5"):
        resumed_setup(path, study.on(rig), "p", False, load_study(moved))
    with pytest.raises(InputError, match="was started with --study = 'stored'"):
        resumed_setup(path, rig, "p", False)


def test_an_id_and_a_study_do_not_tell_the_order_without_the_rig_that_was_written(tmp_path):
    (file := tmp_path / "study.toml").write_text(
        'version = 1\ntask = "bumper"\n[[blocks]]\nname = "a"\ntrials = 40'
    )
    study = load_study(file)

    def shown(name):
        if not (path := tmp_path / name).exists():
            write_rig("bumper", path)
        rig = load_rig(path)
        trials = make_plan(rig, enrol(rig, study, "001", []).place, study).trials
        return [trial.scene.name for trial in trials]

    assert shown("lab.toml") == shown("lab.toml") != shown("guess.toml")
