import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from caromlab.streaming.bus import Bus
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.system import Note
from caromlab.streaming.recorder import Recorder
from caromlab.streaming.recording import Recording


def record(path, *texts, **options):
    with running_hub(path, {"seed": 7}, **options) as address, Bus(address) as bus:
        for text in texts:
            bus.send(Note(kind="marker", text=text))
    return path


def edit(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


@pytest.fixture
def path(tmp_path):
    return record(
        tmp_path / ("a #1%3f.sqlite" if os.name == "nt" else "a #1?.sqlite"), "one", "two", "three"
    )


def test_settings_and_versions_are_stored(path):
    with Recording(path) as recording:
        assert recording.info.settings == {"seed": 7}
        assert {"caromlab", "numba", "python"} <= recording.info.versions.keys()


@pytest.mark.parametrize("seq", [1, 2, 3])
def test_a_missing_message_is_counted_wherever_it_was(path, seq):
    edit(path, f"DELETE FROM messages WHERE topic = 'note' AND seq = {seq}")
    with Recording(path) as recording:
        assert [(a.topic, a.lost) for a in recording.accounts() if a.lost] == [("note", 1)]


def test_time_goes_on_after_a_resume_even_if_the_wall_clock_went_back(path, monkeypatch):
    past = datetime(2001, 1, 1, tzinfo=UTC)
    monkeypatch.setattr("caromlab.streaming.recorder._utc_now", lambda: past)
    with Recording(record(path, "four", resume=True)) as recording:
        assert [note.text for note in recording.read(Note)] == ["one", "two", "three", "four"]
        assert [run.closed for run in recording.runs] == [True, True]


def test_two_sessions_cannot_write_one_file(path):
    with running_hub(path, resume=True), pytest.raises(StreamingError, match="another session"):
        record(path, resume=True)


def test_a_newer_format_is_refused(path):
    edit(path, "PRAGMA user_version = 3")
    with pytest.raises(StreamingError, match="format 3 is newer"):
        Recording(path)


@pytest.mark.parametrize("content", [b"", b"trial,response\n" * 20])
def test_another_kind_of_file_is_refused_and_left_alone(tmp_path, content):
    file = tmp_path / "data.sqlite"
    file.write_bytes(content)
    with pytest.raises(StreamingError, match=r"data\.sqlite: .*not a"):
        Recording(file)
    assert file.read_bytes() == content


def test_commits_reach_the_drive_itself_on_macos_too(path):
    with closing(Recorder(path)) as recorder:
        assert recorder._db.execute("PRAGMA fullfsync").fetchone() == (1,)
