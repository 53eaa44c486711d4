import re
import tomllib
from pathlib import Path

import msgspec
import pytest

from caromlab.envs.errors import InputError
from caromlab.services.rig.file import load_rig, make_rig, write_rig
from caromlab.services.rig.settings import OutputSettings

STORED = Path(__file__).parents[2] / "formats" / "rig-v1.toml"


@pytest.mark.parametrize("task", ["plinko", "bumper"])
def test_the_written_file_is_the_papers_procedure_and_is_never_replaced(task, tmp_path, cli):
    path = tmp_path / "rig.toml"
    assert cli("rig", task, "--out", path).code == 0
    rig, paper = load_rig(path), make_rig(task)
    assert rig.output.folder == str(tmp_path / "recordings")
    protocol = msgspec.structs.replace(rig.protocol, condition="")
    stimuli = msgspec.structs.replace(rig.stimuli, secret="")
    plain = {"output": OutputSettings(), "protocol": protocol, "stimuli": stimuli}
    assert msgspec.structs.replace(rig, **plain) == paper
    assert cli("rig", task, "--out", path) == (
        1,
        "",
        f"caromlab: {path}: already exists; give another name, or --overwrite\n",
    )


@pytest.mark.parametrize("task", ["plinko", "bumper"])
def test_each_line_that_the_template_comments_out_is_valid_once_switched_on(task, tmp_path):
    write_rig(task, path := tmp_path / "rig.toml")
    text = re.sub(r"^# (?!file)(\w+ = |\[[a-z.]+\]$)", r"\1", path.read_text(), flags=re.MULTILINE)
    path.write_text(text)
    assert "inlet" in tomllib.loads(text)["tracker"]
    assert load_rig(path).stimuli.trials == 20


def test_format_1_still_opens_with_paths_from_its_own_folder():
    rig = load_rig(STORED)
    assert rig.stimuli.scenes == (str(STORED.parent / "worlds"),)
    assert (rig.keys.names, rig.protocol.examples, rig.protocol.break_every) == (
        ["j", "k", "l"],
        6,
        20,
    )
    assert (rig.tracker.rate_hz, rig.models[0].label, rig.models[0].set) == (
        2000,
        "patient",
        {"threshold": 0.8},
    )


def test_a_study_given_as_the_rig_is_called_a_study(tmp_path, cli):
    path = tmp_path / "study.toml"
    path.write_text('version = 1\ntask = "bumper"\nname = "mine"\n[[blocks]]\nname = "main"\n')
    result = cli("preview", path)
    assert result.code == 1
    assert f"{path}: this is a study file; give a rig file here" in result.err


def test_a_file_as_notepad_saves_it_is_the_same_rig(tmp_path):
    plain, notepad = tmp_path / "plain.toml", tmp_path / "notepad.toml"
    plain.write_text(STORED.read_text())
    notepad.write_text(STORED.read_text(), "utf-8-sig", newline="\r\n")
    assert load_rig(notepad) == load_rig(plain)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "distance_cm",
            "distanse_cm",
            "unknown key 'screen.distanse_cm'; did you mean 'screen.distance_cm'?",
        ),
        ("[tracker]", "[Traker]", "unknown key 'Traker'; did you mean 'tracker'?"),
        ("agent =", "agnet =", "unknown key 'models.agnet'; did you mean 'models.agent'?"),
        ("seed = 3", "break_every = 3", "it belongs in [protocol]"),
        (
            '"fake-eyelink"',
            '"EyeLink"',
            "tracker.kind cannot be 'EyeLink'; did you mean 'eyelink'?",
        ),
        ('"fake-eyelink"', '"eyelink"', "needs `address`"),
        ("rate_hz = 2000", 'rate_hz = "2000"', "leave the quotes out"),
        ('"plinko"', '"plinco"', "did you mean 'plinko'?"),
        ('"sound"', '"sounds"', "protocol.condition 'sounds'"),
        ("version = 1", "version = 2", "rig format 2 is newer"),
        ("distance_cm = 54", "", "[screen] lacks distance_cm"),
        ("distance_cm = 54", "distance_cm = 0.54", "screen.distance_cm"),
        ("distance_cm = 54", "distance_cm = 540", "screen.distance_cm"),
        ("distance_cm = 54", "distance_cm = nan", "screen.distance_cm"),
        ("height_cm = 30", "height_cm = 23", "would not be square"),
        ("width_cm = 40", "width_cm = 40,5", "line 7"),
        ('"k", "l"]', '"k"]', "one key for each"),
        ('"k", "l"]', '"k", "K"]', "must all differ"),
        ('"data"', '"C:\\Users\\lab"', "single quotes"),
        ('"data"', '"C:\\new\\trials"', "single quotes"),
        ("seed = 3", 'adaptive = ["patient", "uniform"]', "'uniform' is not among the [[models]]"),
        ("[[models]]", '[[models]]\nagent = "patient"\n[[models]]', "both called 'patient'"),
        ("seed = 3", "seed = " + "[" * 5000, "nested too deeply"),
        ("seed = 3", "a . 'b'." * 5000 + "seed = 3", "nested too deeply"),
        ("version = 1", "", "it needs version = 1"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_names_the_file_and_the_cause_in_one_line(tmp_path, old, new, message):
    path = tmp_path / "rig.toml"
    path.write_text(STORED.read_text().replace(old, new))
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        load_rig(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_rig_reads_the_same_however_notepad_saves_it(tmp_path, encoding):
    text = STORED.read_text().replace('"data"', '"données"')
    (tmp_path / "rig.toml").write_text(text, encoding, newline="\r\n")
    assert load_rig(tmp_path / "rig.toml").output.folder == str(tmp_path / "données")


def test_a_drift_check_needs_a_tracker_that_has_one():
    with pytest.raises(InputError, match='lsl has no "drift-check"'):
        make_rig("plinko", protocol={"fixation": "drift-check"}, tracker={"kind": "lsl"})
