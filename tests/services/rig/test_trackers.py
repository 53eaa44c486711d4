import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import msgspec
import polars as pl
import pytest

from caromlab.envs.errors import InputError
from caromlab.envs.scene_files import save_scenes
from caromlab.envs.task import get_task
from caromlab.services.rig.file import convert_rig, load_rig, make_rig, tracker_settings, write_rig
from caromlab.services.rig.procedure import TaskProcedure
from caromlab.streaming.recording import Recording
from tests.services.live_support import SCREEN, short_table

FORMATS = Path(__file__).parents[2] / "formats"
NEEDS = {
    **{kind: {} for kind in ("none", "fake-eyelink", "lsl", "synthetic", "mouse")},
    "eyelink": {"address": "127.0.0.1"},
    "replay": {"file": "pilot.asc"},
    "toy-stare": {"stare_px": [1, 2]},
}


def stored_tables():
    """Its `[tracker]` has the keys of all kinds, as every recording of format 1 has."""
    with Recording(FORMATS / "recording-v1.sqlite") as recording:
        return recording.runs[0].settings["rig"]


@pytest.mark.parametrize("kind", NEEDS)
def test_a_stored_rig_loads_with_any_kind_and_is_stored_whole_again(kind):
    tables = stored_tables()
    assert tables["tracker"].keys() >= {"file", "loop", "faults", "inlet", "calibration"}
    tables["tracker"] |= {"kind": kind, **NEEDS[kind]}
    rig = convert_rig(tables)
    assert rig.tracker.kind == kind
    assert convert_rig(json.loads(msgspec.json.encode(rig))) == rig


@pytest.mark.parametrize("kind", NEEDS)
def test_the_template_gives_each_kind_its_defaults(kind, tmp_path):
    write_rig("plinko", path := tmp_path / "rig.toml")
    table, own = tomllib.loads(path.read_text())["tracker"], {"kind": kind, **NEEDS[kind]}
    assert table.keys() >= {"eye", "rate_hz", "calibration", "max_drift_deg"}
    written_for_all = {"rate_hz": 1000}
    assert tracker_settings(table | own) == tracker_settings(written_for_all | own)


@pytest.mark.parametrize(
    ("table", "able"),
    [
        ({"kind": "none"}, ""),
        ({"kind": "eyelink", "address": "127.0.0.1"}, "gives_gaze calibrates keeps_file"),
        ({"kind": "fake-eyelink"}, "gives_gaze calibrates keeps_file follows_looks"),
        ({"kind": "fake-eyelink", "file": "a.asc"}, "gives_gaze calibrates keeps_file"),
        ({"kind": "lsl"}, "gives_gaze"),
        ({"kind": "replay", "file": "a.asc"}, "gives_gaze"),
        ({"kind": "synthetic"}, "gives_gaze follows_looks"),
        ({"kind": "mouse"}, "gives_gaze follows_mouse follows_looks"),
    ],
)
def test_each_tracker_says_what_it_can_do(table, able):
    names = ["gives_gaze", "calibrates", "keeps_file", "follows_mouse", "follows_looks"]
    assert [name for name in names if getattr(tracker_settings(table), name)] == able.split()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"kind": "eyelink"}, "needs `address`"),
        ({"kind": "replay"}, "needs `file`"),
        ({"kind": "synthetic", "file": "a.asc"}, "`file` is for fake-eyelink and replay"),
        ({"kind": "fake-eyelink", "loop": False}, "`loop` is for replay"),
        ({"kind": "mouse", "faults": {"drift_ppm": 5}}, "`faults` is for"),
        ({"kind": "lsl", "inlet": {"left": [0]}}, "pupil channel - at `tracker.inlet`"),
        ({"kind": "lsl", "inlet": {"strem": ""}}, "did you mean 'tracker.inlet.stream'?"),
        ({"inlet": {"strem": ""}}, "did you mean 'tracker.inlet.stream'?"),
        ({"kind": "synthetic", "seed": -1}, "`tracker.seed`"),
        ({"seed": -1}, "`tracker.seed`"),
        ({"eye": "rigth"}, "tracker.eye cannot be 'rigth'; did you mean 'right'?"),
        ({"adress": ""}, "did you mean 'tracker.address'?"),
        ({"drift_ppm": 5}, "it belongs in [tracker.faults]"),
        ({"kind": ["mouse"]}, "tracker.kind cannot be"),
        ("mouse", "`tracker`"),
        ({"kind": "toy-star"}, "did you mean 'toy-stare'?"),
        ({"kind": "toy-stare"}, "missing required field `stare_px` - at `tracker`"),
        ({"kind": "toy-stare", "stare_px": [1, "a"]}, "`tracker.stare_px[1]`"),
        ({"kind": "toy-broken"}, "toy-broken (tests.toy_tracker_that_is_missing:Settings) cannot"),
        ({"kind": "toy-mistyped"}, "has a setting of no valid type"),
        ({"kind": "toy-wrong"}, "not a subclass of TrackerSettings"),
    ],
)
def test_settings_that_cannot_work_are_refused(table, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        make_rig("plinko", tracker=table)


def test_the_settings_of_an_outside_tracker_are_passed_over_in_a_rehearsal():
    assert tracker_settings({"stare_px": [1, 2], "rate_hz": 120}) == tracker_settings({})


def test_the_template_holds_a_tracker_that_the_task_chooses(tmp_path, monkeypatch):
    tables = {"tracker": {"kind": "synthetic", "eye": "both"}, "models": [{"agent": "uniform"}]}
    monkeypatch.setattr(TaskProcedure, "rig", tables)
    write_rig("toy-choice", path := tmp_path / "rig.toml")
    assert load_rig(path).tracker == tracker_settings(tables["tracker"])


@pytest.mark.parametrize("task", ["toy-point", "toy-rating", "toy-choice"])
def test_the_template_suits_a_task_with_no_procedure(task, tmp_path):
    write_rig(task, path := tmp_path / "rig.toml")
    assert load_rig(path).keys == make_rig(task).keys
    assert "# stare_px" in path.read_text()


def test_loading_a_rig_imports_no_driver_and_no_tracker_from_outside(tmp_path):
    write_rig("plinko", path := tmp_path / "rig.toml")
    script = "from caromlab.services.rig.file import load_rig; import sys; load_rig(sys.argv[1])"
    command = [sys.executable, "-c", f"{script}; print(*sys.modules)", path]
    modules = subprocess.check_output(command, text=True).split()
    unwanted = r"pylink|pylsl|tests\.toy_tracker|caromlab\.streaming\.trackers\..*\.source"
    assert [name for name in modules if re.match(unwanted, name)] == []


def test_a_tracker_from_outside_goes_from_the_rig_file_into_the_export(tmp_path, cli):
    save_scenes(get_task("bumper"), [short_table("only")], tmp_path / "scenes")
    (rig := tmp_path / "rig.toml").write_text(f"""
        version = 1
        task = "bumper"
        stimuli = {{ scenes = "scenes" }}
        monitor = {{ enabled = false }}
        tracker = {{ kind = "toy-stare", stare_px = [123, 234], licence = "a.key", eye = "left" }}
        {SCREEN}
    """)
    assert load_rig(rig).tracker.licence == str(tmp_path / "a.key")

    checks = {
        c["name"]: c for c in json.loads(cli("doctor", rig, "--headless", "--json").out)["checks"]
    }
    assert checks["tracker link"]["detail"] == "toy-stare; not a live eye"
    assert checks["tracker rate"]["detail"] == "120 Hz measured, 120 Hz declared"

    assert cli("run", rig, "--participant", "p1", "--simulate", "--headless").code == 0
    assert cli("export", tmp_path / "recordings" / "p1.sqlite", "--out", tmp_path / "out").code == 0
    gaze, trials = (pl.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("gaze", "trials"))
    assert gaze.select("x_px", "y_px").unique().rows() == [(123, 234)]
    assert trials["gaze_source"].to_list() == ["toy-stare"]
