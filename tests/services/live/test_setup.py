from pathlib import Path, PureWindowsPath

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caromlab.envs.errors import InputError
from caromlab.services.live import enrolment
from caromlab.services.live.session import run_participant
from caromlab.services.live.setup import SessionSetup, check_id, recording_path
from caromlab.services.rig.file import make_rig
from caromlab.streaming.recorder import create_recording

RIG = make_rig("bumper")
IDS = st.text(min_size=1, max_size=12).filter(
    lambda text: text.isprintable() and text == text.strip()
)


def enrol(rig, participant, simulated=False):
    path = recording_path(rig, participant)
    keys = enrolment.enrol(rig, None, participant, enrolment.enrolled(rig, simulated)).keys
    setup = SessionSetup(participant, str(path), keys, simulated)
    create_recording(path, msgspec.to_builtins({"rig": rig, "sitting": setup}))
    return setup


@pytest.mark.parametrize(
    ("participant", "stem"),
    [
        ("007", "007"),
        ("Zoë_1.5", "Zoë_1.5"),
        ("../up", "%2E.%2Fup"),
        ("C:\\a", "C%3A%5Ca"),
        ("nul", "%6Eul"),
        ("-rf", "%2Drf"),
        ("=1+1", "%3D1%2B1"),
        ("%2E", "%252E"),
    ],
)
def test_an_id_stays_text_in_the_file_name(participant, stem):
    assert recording_path(RIG, participant) == Path("recordings", f"{stem}.sqlite")


@given(IDS, IDS)
def test_each_id_has_a_plain_file_name_of_its_own(one, other):
    path = recording_path(RIG, one)
    assert PureWindowsPath(path).parent.name == "recordings"
    assert (path == recording_path(RIG, other)) == (check_id(one) == check_id(other))


@pytest.mark.parametrize("participant", ["", " 7", "a\nb", "a\x00", "x" * 65])
def test_an_id_that_is_no_short_line_of_text_is_refused(participant):
    with pytest.raises(InputError, match="participant id"):
        recording_path(RIG, participant)


def test_keys_alternate_between_people_whatever_their_ids_and_rehearsals_do_not_count(tmp_path):
    rig = make_rig("bumper", output={"folder": str(tmp_path)})
    (tmp_path / "notes.sqlite").write_text("not a recording")
    enrol(rig, "rehearsal", simulated=True)
    assert [enrol(rig, name).keys["z"] for name in ("2", "4", "x", "6")] == ["red", "green"] * 2


@pytest.mark.parametrize(
    ("participant", "options", "tables", "message"),
    [
        ("p1", {}, {}, "already exists; give another id, or --resume"),
        ("p2", {"resume": True}, {}, "no session to resume"),
        ("p1", {"resume": True, "simulated": True}, {}, "--simulate = False"),
        ("p1", {"resume": True}, {"screen": {"distance_cm": 60}}, "was started with screen"),
        ("p1", {"resume": True}, {"keys": {"responses": ["a", "l"]}}, "keys.responses"),
        ("p2", {"headless": True}, {}, "no one can respond"),
    ],
)
def test_a_recording_is_never_replaced_or_mixed(tmp_path, participant, options, tables, message):
    output = {"folder": str(tmp_path)}
    path = Path(enrol(make_rig("bumper", output=output), "p1").recording)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        run_participant(make_rig("bumper", output=output, **tables), participant, **options)
    assert path.read_bytes() == before
