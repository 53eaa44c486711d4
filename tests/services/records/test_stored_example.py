"""A recording in format 1, which every later release must open whole."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from caromlab.services.datasets import resolve_data
from caromlab.services.records.export import export_recording
from caromlab.services.records.verify import verify_recording

STORED = Path(__file__).parents[2] / "formats" / "recording-v1.sqlite"


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copy(STORED, tmp_path))


def test_every_message_is_read_and_the_file_stays_as_it_is(copy):
    audit = verify_recording(copy)
    assert (audit.ok, audit.participant, audit.trials) == (True, "p01", 1)
    assert (audit.messages, audit.gaze_samples, audit.predictions) == (1835, 1348, 133)
    assert copy.read_bytes() == STORED.read_bytes()


def test_its_trial_has_the_same_numbers(copy, tmp_path):
    export_recording(copy, tmp_path / "tables", "parquet")
    (trial,) = pl.read_parquet(tmp_path / "tables/trials.parquet").to_dicts()
    assert (trial["scene"], trial["swapped"], trial["response"]) == ("table_4_1", True, "red")
    assert (trial["rt_s"], trial["gaze_received"]) == (1.0, 552)
    assert trial["score"] == pytest.approx(20 + 100 * (4 - 9) / 23)
    series = pl.read_parquet(tmp_path / "tables/key_series.parquet")["response"].to_list()
    assert series == ["none"] * 9 + ["green"] * 9 + ["none"] + ["red"] * 4


def test_it_opens_as_a_data_set(copy):
    assert resolve_data([str(copy)]).counts.sum(axis=0).tolist() == [10, 4, 9]
