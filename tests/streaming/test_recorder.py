"""The one file holds all that was acknowledged, whatever happens around it."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgpack
import pytest

from caromlab.streaming.client import Client
from caromlab.streaming.errors import StreamingError
from caromlab.streaming.hub import running_hub
from caromlab.streaming.intake import admit
from caromlab.streaming.recorder import Recorder, create_recording
from caromlab.streaming.recording import Recording
from caromlab.streaming.recording_file import fold_side_files
from tests.conftest import need_program

FORMAT_1 = Path(__file__).parents[1] / "formats" / "recording-v1.sqlite"
PAGE = 16384
KILLED = """
import os, sys
from caromlab.streaming.client import Client
from caromlab.streaming.hub import running_hub
with running_hub(sys.argv[1]) as address, Client(address) as client:
    for _ in range(5):
        client.publish("x")
        client.flush()
    os._exit(0)
"""
KILLED_IN_FORMAT_1 = """
import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute("PRAGMA journal_mode = WAL")
for seq in range(1, 6):
    db.execute("INSERT INTO messages VALUES (NULL, 'x', 'a', ?, 9, 9, x'80', NULL)", (seq,))
os._exit(0)
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "study").mkdir()
    return tmp_path / "study" / "001.sqlite"


@pytest.fixture
def recorder(path):
    create_recording(path, {})
    with closing(Recorder(path)) as recorder:
        yield recorder


def entries(first, last, size=0):
    messages = (
        {"v": 1, "source": "a", "seq": seq, "t": 0.5, "filler": bytes(size)}
        for seq in range(first, last + 1)
    )
    return [admit([b"x", msgpack.packb(message)], 1.0) for message in messages]


def stored(path):
    with Recording(path) as recording:
        assert recording.check() == []
        return [row.seq for row in recording.rows(["x"])]


def alone(path):
    """Another process copies it: closing a file would release this one's locks on it."""
    copy = path.parents[1] / "alone.sqlite"
    script = "import shutil, sys; shutil.copyfile(*sys.argv[1:])"
    subprocess.run([sys.executable, "-S", "-c", script, path, copy], check=True)
    return copy


def crash(path, version):
    if version == 1:
        shutil.copyfile(FORMAT_1, path)
    script = KILLED_IN_FORMAT_1 if version == 1 else KILLED
    subprocess.run([sys.executable, "-c", script, path], check=True)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_after_a_kill_the_file_alone_holds_all_that_was_flushed(path):
    crash(path, 2)
    assert stored(alone(path)) == [1, 2, 3, 4, 5]


def test_a_kill_between_any_two_pages_of_a_commit_costs_only_that_commit(recorder, path):
    recorder.append(entries(1, 900, size=100))
    before = alone(path).read_bytes()
    recorder.append(entries(901, 1500, size=100))
    after, torn = alone(path).read_bytes(), path.with_name("torn.sqlite")
    for written in range(0, len(after), PAGE):
        torn.write_bytes(after[:written] + before[written:])
        with Recording(torn) as recording:
            seqs = [row.seq for row in recording.rows()]
            assert seqs in (list(range(1, 901)), list(range(1, 1501)))
            assert bool(recording.check()) == (written > 0)
    torn.write_bytes(after[: len(before)])
    with closing(Recorder(torn)) as resumed:
        resumed.append(entries(901, 902))
    assert stored(torn) == list(range(1, 903))


def test_a_reader_keeps_its_view_and_holds_nothing_back(recorder, path):
    recorder.append(entries(1, 2))
    with Recording(path) as reader:
        rows = reader.rows()
        next(rows)
        recorder.append(entries(3, 4))
        assert recorder.saved("a", "x", 0) == 4
        assert stored(alone(path)) == [1, 2, 3, 4]
        recorder.finish()
        assert [row.seq for row in rows] == [2]


def test_what_another_program_holds_out_of_the_file_is_not_called_saved_without_a_warning(
    recorder, path, monkeypatch, caplog
):
    monkeypatch.setattr("caromlab.streaming.recorder.READER_PATIENCE_S", 1e9)
    recorder.append(entries(1, 2))
    with closing(sqlite3.connect(path)) as other:
        other.executescript("BEGIN; SELECT * FROM messages")
        recorder.append(entries(3, 4))
        assert (recorder.saved("a", "x", 0), caplog.text) == (2, "")
        monkeypatch.setattr("caromlab.streaming.recorder.READER_PATIENCE_S", -1)
        recorder.append([])
        assert recorder.saved("a", "x", 0) == 4
        assert "another program is reading" in caplog.text
    recorder.append([])
    assert stored(alone(path)) == [1, 2, 3, 4]


MISHAPS = {
    "moved": lambda path, other: path.rename(path.with_name("moved.sqlite")),
    "deleted": lambda path, other: path.unlink(),
    "folder moved": lambda path, other: path.parent.rename(path.parent.with_name("moved")),
    "folder deleted": lambda path, other: shutil.rmtree(path.parent),
    "side file deleted": lambda path, other: Path(f"{path}-wal").unlink(),
    "emptied": lambda path, other: os.truncate(path, 0),
    "replaced": lambda path, other: Path(shutil.copy(FORMAT_1, other)).replace(path),
    "copied over": lambda path, other: shutil.copyfile(FORMAT_1, path),
    "set back": lambda path, other: shutil.copyfile(other, path),
}


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_file_that_is_taken_away_is_written_again_whole(recorder, path, mishap, caplog):
    recorder.append(entries(1, 1))
    earlier = alone(path)
    recorder.append(entries(2, 300, size=500))
    try:
        MISHAPS[mishap](path, earlier)
    except PermissionError:
        pytest.skip("Windows does not allow this while the file is open")
    recorder.append(entries(301, 302))
    assert "was moved, replaced or deleted" in caplog.text
    assert stored(alone(path)) == list(range(1, 303))
    recorder.append(entries(303, 304))
    recorder.finish()
    assert stored(path) == list(range(1, 305))
    if mishap in ("replaced", "copied over"):
        assert Path(f"{path}.displaced-1").read_bytes() == FORMAT_1.read_bytes()


def test_a_full_temporary_folder_does_not_stop_a_session(recorder, path, caplog):
    recorder._spare.execute("PRAGMA max_page_count = 1")
    recorder.append(entries(1, 300, size=500))
    assert (recorder.saved("a", "x", 0), len(stored(path))) == (300, 300)
    assert "spare copy" in caplog.text


@pytest.mark.parametrize("suffix", ["-wal", "-journal"])
def test_an_orphaned_side_file_is_never_deleted(path, suffix):
    Path(f"{path}{suffix}").write_text("six trials")
    with pytest.raises(StreamingError, match=f"001.sqlite{suffix}: may hold trials"):
        create_recording(path, {})
    assert contents(path.parent) == {path.name + suffix: b"six trials"}


@pytest.mark.parametrize("newcomer", ["empty", "format 1", "format 2"])
@pytest.mark.parametrize("opener", [Recording, Recorder])
def test_a_side_file_is_not_mixed_into_a_file_that_took_its_name(path, newcomer, opener):
    crash(path, 2)
    create_recording(other := path.with_name("other.sqlite"), {})
    files = {"format 1": FORMAT_1, "format 2": other}
    path.write_bytes(files[newcomer].read_bytes() if newcomer in files else b"")
    before = contents(path.parent)
    with pytest.raises(StreamingError, match=r"another recording|not a caromlab"):
        opener(path)
    after = contents(path.parent)
    assert all(after[name] == before[name] for name in (path.name, f"{path.name}-wal"))


@pytest.mark.skipif(os.name == "nt", reason="it needs a read-only mount, or POSIX permissions")
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("lost", [(), ("-shm",), ("-shm", "-wal")])
def test_a_crashed_recording_is_read_on_a_read_only_disk(path, version, lost):
    crash(path, version)
    for suffix in lost:
        Path(f"{path}{suffix}").unlink()
    script = (
        "import os, sys; from caromlab.streaming.recording import Recording;"
        "assert not os.access(os.path.dirname(sys.argv[1]), os.W_OK);"
        "r = Recording(sys.argv[1]); print(r.check(), len(list(r.rows(['x']))))"
    )
    command = [sys.executable, "-c", script, path]
    if os.geteuid() == 0:  # Permissions do not hold for root.
        mount = 'mount --bind -o ro "$0" "$0" && exec "$@"'
        command = [need_program("unshare"), "--mount", "sh", "-c", mount, path.parent, *command]
    else:
        for file in (*path.parent.iterdir(), path.parent):
            file.chmod(0o555)
    expected = 0 if version == 1 and "-wal" in lost else 5
    assert subprocess.check_output(command, text=True) == f"[] {expected}\n"


def test_the_side_files_of_a_crash_can_be_folded_into_the_recording(path):
    crash(path, 1)
    fold_side_files(path)
    assert (list(contents(path.parent)), stored(path)) == ([path.name], [1, 2, 3, 4, 5])


def test_a_crashed_recording_in_format_1_is_resumed_whole_and_gains_checksums(path):
    crash(path, 1)
    with Recording(path) as recording:
        rows, (run,) = list(recording.rows()), recording.runs
    with running_hub(path, resume=True) as address, Client(address) as client:
        client.publish("x")
    assert stored(path) == [1, 2, 3, 4, 5, 1]
    with Recording(path) as recording:
        assert list(recording.rows())[: len(rows)] == rows
        assert recording.info == run._replace(format_version=2)
