"""A recording in format 2, which every later release must open whole."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from caromlab.services.records.export import export_recording
from caromlab.services.records.verify import verify_recording

STORED = Path(__file__).parents[2] / "formats" / "recording-v2.sqlite"


def test_it_gives_the_same_numbers_and_stays_as_it_is(tmp_path):
    copy = Path(shutil.copy(STORED, tmp_path))
    audit = verify_recording(copy)
    assert (audit.ok, audit.participant, audit.trials) == (True, "simulated", 1)
    assert (audit.messages, audit.gaze_samples, audit.predictions) == (3626, 8581, 72)
    export_recording(copy, tmp_path / "tables", "parquet")
    (trial,) = pl.read_parquet(tmp_path / "tables/trials.parquet").to_dicts()
    assert (trial["scene"], trial["response"], trial["rt_s"]) == ("straight", "red", 0.9)
    assert trial["score"] == pytest.approx(20 + 100 * 5 / 13)
    assert copy.read_bytes() == STORED.read_bytes()
    assert {file.name for file in tmp_path.iterdir()} == {copy.name, "tables"}
