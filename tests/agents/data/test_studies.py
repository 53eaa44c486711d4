import csv
import shutil

import numpy as np
import pytest

from caromlab.agents.bumper.measures import hidden_rows, occluded_rows
from caromlab.agents.data.dataset import from_actions
from caromlab.agents.data.exclusions import flag_people
from caromlab.agents.data.folds import scene_folds
from caromlab.agents.data.studies import load_study
from caromlab.envs.errors import InputError
from tests.studies import study

pytestmark = pytest.mark.usefixtures("data")


def rows_of(file):
    with file.open(newline="") as text:
        return list(csv.DictReader(text))


def test_plinko2022_has_the_known_people():
    plinko = study("plinko2022")
    assert (plinko.actions.shape, plinko.notes) == ((30, 150), ())
    assert np.bincount(plinko.answers).tolist() == [58, 32, 60]
    assert (plinko.actions == plinko.answers).mean() == pytest.approx(0.715, abs=5e-4)
    assert (plinko.rt_ms.min(), plinko.rt_ms.max()) == (82, 51871)


def test_bumper2016_has_every_step_and_the_authors_outcomes(data):
    bumper = study("bumper2016")
    assert (bumper.counts.shape, bumper.actions, bumper.notes) == ((5781, 3), None, ())
    goals = {row["Trial"]: row["Goal"] for row in rows_of(data / "bumper2016" / "FirstGoal.csv")}
    assert [" RG"[answer] for answer in bumper.answers] == [goals[s.name] for s in bumper.scenes]


def test_jtap2025_takes_every_third_frame_and_the_last(data):
    jtap = study("jtap2025")
    assert (len(jtap.people), len(jtap.scenes), jtap.scenes[0].name) == (59, 50, "E1")
    rows = rows_of(data / "jtap2025" / "E1" / "human_data.csv")
    red = np.bincount([int(row["frame"]) for row in rows], [int(row["red"]) for row in rows])
    assert jtap.counts[jtap.rows_of(0), 1].tolist() == [*red[3::3], red[155]]
    occluded, hidden = occluded_rows(jtap), hidden_rows(jtap)
    assert len(set(jtap.scene_of_row[occluded])) == len(set(jtap.scene_of_row[hidden])) == 34
    assert occluded[hidden].all()


def test_missing_files_are_refused_and_changed_ones_noted(data, tmp_path, monkeypatch):
    monkeypatch.setenv("CAROMLAB_DATA", str(tmp_path))
    with pytest.raises(InputError, match="run `caromlab data get plinko2022`"):
        load_study("plinko2022")
    world = shutil.copytree(data / "plinko2022", tmp_path / "plinko2022") / "worlds/world_2.json"
    world.chmod(0o644)
    world.write_text(world.read_text() + " ")
    assert (
        "differ from the published ones: worlds/world_2.json" in load_study("plinko2022").notes[0]
    )


@pytest.mark.parametrize("seed", range(5))
def test_folds_are_even_and_keep_related_tables_together(seed):
    jtap = study("jtap2025")
    folds = scene_folds(jtap, 5, seed)
    fold = dict(zip((scene.name for scene in jtap.scenes), folds, strict=True))
    assert (fold["E17"], fold["E44"]) == (fold["E22"], fold["E45"])
    assert fold["E17"] == fold["E21"]  # The same table, upside down.
    assert np.bincount(folds).tolist() == [10] * 5


def test_more_folds_than_scenes_are_refused():
    with pytest.raises(InputError, match="3 unrelated scenes cannot make 5 folds"):
        scene_folds(study("plinko2022").select_scenes([0, 1, 2]))


def reasons(data, actions):
    made = from_actions("made", data.task, data.scenes, ["a"], [actions])
    return " ".join(flag.reason for flag in flag_people(made))


def test_the_plinko_participant_at_chance_is_flagged_and_kept():
    plinko = study("plinko2022")
    assert [flag.person for flag in flag_people(plinko)] == ["12"]
    assert "12" in plinko.people
    assert "answered hole 3 in 150 of 150" in reasons(plinko, np.full(150, 2))


def test_someone_who_holds_a_key_through_half_the_trials_is_flagged():
    jtap = study("jtap2025")
    careful = jtap.actions[0]
    colours = np.random.default_rng(0).integers(1, 3, 50)[jtap.scene_of_row]
    late = jtap.scene_of_row >= 25
    assert reasons(jtap, careful) == ""
    assert "held one key throughout 25 of 50" in reasons(jtap, np.where(late, colours, careful))
    assert "pressed no key in 50 of 50" in reasons(jtap, np.zeros_like(careful))
    assert "not clearly above chance" in reasons(jtap, np.where(jtap.time_s > 1, colours, 0))
