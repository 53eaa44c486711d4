import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from caromlab.envs.errors import InputError
from caromlab.services.records.export import export_recording
from caromlab.services.records.loading import load_recording
from caromlab.services.records.report import write_report
from caromlab.services.records.verify import verify_recording
from caromlab.streaming.recording import Recording
from tests.recordings import PARTICIPANT, record, trial


def test_each_table_equals_that_of_the_export(known, tmp_path):
    tables = load_recording(str(known))
    for name in export_recording(known, tmp_path, "parquet"):
        assert_frame_equal(getattr(tables, name), pl.read_parquet(tmp_path / f"{name}.parquet"))
    assert tables.gaze is tables.gaze
    assert tables.clicks.is_empty()


def test_a_folder_gives_all_its_recordings_and_no_file_stays_open(known, tmp_path, monkeypatch):
    files = [shutil.copy(known, tmp_path / "a.sqlite"), record(tmp_path / "b.sqlite", trial(1, 1))]
    closed, close = [], Recording.close
    monkeypatch.setattr(Recording, "close", lambda self: (closed.append(self.path), close(self)))
    trials = load_recording(tmp_path).trials
    assert trials["recording"].to_list() == ["a.sqlite"] * 6 + ["b.sqlite"]
    assert closed == files * 4  # For ids, the design's columns, all other names, and the rows.
    assert_frame_equal(load_recording([*files, files[0]]).trials, trials)


def test_bad_paths_are_refused_at_once(known, tmp_path):
    for path, cause in (([], "at least one"), (tmp_path, "no .sqlite")):
        with pytest.raises(InputError, match=cause):
            load_recording(path)
    with pytest.raises(InputError, match="same session"):
        load_recording([known, shutil.copy(known, tmp_path)])


def test_results_are_brief_and_show_themselves_as_text(known, tmp_path):
    report = write_report(known, tmp_path / "report.html")
    for result in (load_recording(known), verify_recording(known), report):
        assert len(repr(result)) < 100
        assert len(result.to_frame())
        assert "</" in result._repr_html_()
        assert PARTICIPANT not in result._repr_html_()
