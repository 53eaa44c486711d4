import msgspec
import pytest

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.trackers.eyelink import transfer
from caromlab.streaming.trackers.fake_eyelink.faults import Faults
from caromlab.streaming.trackers.fake_eyelink.settings import FakeEyeLinkSettings
from caromlab.streaming.trackers.fake_eyelink.transfer import fake_host_folder

TRACKER = Tracker(
    kind="fake-eyelink", simulated=True, rate_hz=1000, eye="left", screen_px=(9, 9), edf="A.EDF"
)


def fetch(tracker, recording, fault="ok"):
    live = FakeEyeLinkSettings(kind=tracker.kind, faults=Faults(transfer=fault))
    return live.fetch_file(tracker, recording, lambda: None, live)


@pytest.fixture
def recording(tmp_path):
    host = fake_host_folder(tmp_path / "p01.db")
    host.mkdir()
    (host / "A.EDF").write_text("the data")
    return tmp_path / "p01.db"


def test_a_file_arrives_whole_and_is_never_overwritten(recording):
    _, path, problem = fetch(TRACKER, recording)
    assert (path.name, path.read_text(), problem) == ("p01-A.asc", "the data", "")
    path.write_text("mine")
    assert fetch(TRACKER, recording).path.read_text() == "mine"


def test_a_file_is_made_in_a_folder_with_the_usual_permissions(recording):
    """On Windows, a file keeps those of a private folder when it is moved out."""
    modes = set()

    def look():
        modes.update(path.stat().st_mode for path in recording.parent.glob("*.part"))

    FakeEyeLinkSettings.fetch_file(TRACKER, recording, look, None)
    assert modes == {fake_host_folder(recording).stat().st_mode}


def test_a_hung_transfer_is_ended_and_leaves_nothing(recording, monkeypatch):
    monkeypatch.setattr(transfer, "PATIENCE_S", 0.5)
    assert "no progress" in fetch(TRACKER, recording, "hang").problem
    assert [path.name for path in recording.parent.iterdir()] == ["p01-fake-host"]


def test_a_name_from_a_recording_cannot_be_a_path(recording):
    with pytest.raises(StreamingError, match="not the name of an EDF"):
        fetch(msgspec.structs.replace(TRACKER, edf="../A.EDF"), recording)
