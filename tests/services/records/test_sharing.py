"""Exports that leave the lab: BIDS, and anonymous ones."""

import gzip
import io
import json
import os
import subprocess
from importlib import metadata
from pathlib import Path

import polars as pl
import pytest

from caromlab.services.records.anonymous import Anonymiser
from caromlab.services.records.collection import RecordingFile
from caromlab.services.records.export import export_recording
from caromlab.streaming.recording import Recording
from tests.services.records.small_study import PEOPLE, SECRET, WALL_CLOCK
from tests.support import not_under_wine


def tsv(file, **options):
    return pl.read_csv(file, separator="\t", null_values="n/a", **options)


@pytest.fixture(scope="module")
def bids(study, tmp_path_factory):
    export_recording(study, out := tmp_path_factory.mktemp("bids"), "bids")
    return out


@not_under_wine("Deno")
def test_the_official_validator_finds_no_error(bids):
    validator = pytest.importorskip("bids_validator_deno")
    deno = next(f.locate() for f in metadata.files("deno") if f.name in ("deno", "deno.exe"))
    program = Path(validator.__file__).with_name("bids-validator.js")
    rights = "--allow-read", "--allow-env", "--allow-sys", "--allow-run=git"  # Not the network.
    command = [deno, *rights, program, "--json", "--max-rows", "-1", bids]
    quiet = os.environ | {"DENO_NO_UPDATE_CHECK": "1"}
    result = subprocess.run(command, capture_output=True, check=False, env=quiet)
    report = json.loads(result.stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert (result.returncode, len(report["summary"]["subjects"])) == (0, len(PEOPLE))


def test_bids_has_a_subject_for_each_person_and_a_file_for_each_eye(bids):
    people = tsv(bids / "participants.tsv")
    subjects = [f"sub-Asa{SECRET}", f"sub-{SECRET}1", f"sub-{SECRET}1x2"]
    assert people.select("participant_id", "age").rows() == [
        *zip(subjects, (31, 23, 25), strict=True)
    ]
    sessions = sorted(bids.glob("sub-*/ses-*/beh"))
    assert [len([*folder.glob("*_physio.tsv.gz")]) for folder in sessions] == [0, 2, 1, 1]
    stem = sessions[1] / f"{subjects[1]}_ses-1_task-bumper"
    events = tsv(f"{stem}_events.tsv").select("onset", "duration", "trial_type", "confidence")
    assert events.row(1) == (3, 1.05, "window", 2.15)  # Gaze began at 1 s, and this trial at 4 s.
    right = tsv(f"{stem}_recording-eye2_physio.tsv.gz", has_header=False)
    assert (len(right), right.row(1)) == (600, (0.01, 310, 450, 900))


def everything_in(folder):
    """Every name and every byte, also unpacked."""
    for file in folder.rglob("*"):
        yield str(file.relative_to(folder)).encode()
        if file.is_file():
            yield (content := file.read_bytes())
            if file.suffix == ".gz":
                yield gzip.decompress(content)
            if file.suffix == ".parquet":
                yield pl.read_parquet(io.BytesIO(content)).write_csv().encode()


@pytest.mark.parametrize("format", ["csv", "parquet", "bids"])
def test_no_mark_survives_an_anonymous_export_even_over_an_earlier_one(study, tmp_path, format):
    with Recording(study / f"{SECRET}0.sqlite") as recording:
        marks = [SECRET, WALL_CLOCK // 100, 19870312, recording.info.recording]
        marks += [recording.info.started[:10]]
    export_recording(study / f"{SECRET}0.sqlite", tmp_path)
    before = b"".join(everything_in(tmp_path))
    assert all(str(mark).encode() in before for mark in marks)
    export_recording(study, tmp_path, format, overwrite=True, anonymous=True)
    after = b"".join(everything_in(tmp_path)).lower()
    assert [mark for mark in marks if str(mark).lower().encode() in after] == []
    file = next(tmp_path.rglob("trials.*"))
    trials = pl.read_parquet(file) if format == "parquet" else pl.read_csv(file)
    assert sorted(trials["participant"].value_counts()["count"]) == [3, 3, 6]
    assert set(trials["aid"]) | set(trials["sex"]) == {"plain", "window", "rather not say"}
    assert (trials["confidence"].count(), set(trials["gap"])) == (12, {None, 1.5})


def test_codes_are_new_each_time_and_only_plain_words_are_kept():
    members = [RecordingFile(Path("a"), "", "kim", "")]
    one, other = Anonymiser(members), Anonymiser(members)
    assert one.members[0].participant != other.members[0].participant
    plain = ["table_0_1", "yes/no", "0.25", "skim", "18-24", "größer", "straight~speed=1.5"]
    assert list(map(one.word, plain)) == plain
    telling = [
        "Kim3",
        "/data",
        "C:\\x",
        "lab.example",
        "10.0.0.2",
        "2031-05-06",
        "a@b",
        "20310506",
    ]
    codes = list(map(one.word, telling))
    assert (len({*codes, *telling}), list(map(one.word, telling))) == (2 * len(telling), codes)
