"""Other trackers' streams, in files that are written here by the XDF format's rules."""

import struct

import numpy as np
import pytest

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze.channels import GazeInlet
from caromlab.streaming.gaze.compare import compare_with_file
from caromlab.streaming.gaze.files import gaze_info, read_gaze
from caromlab.streaming.gaze.replay import FileFeed
from caromlab.streaming.gaze.samples import as_table
from caromlab.streaming.gaze.source import PlayedSource

NAN, SCREEN_PX = float("nan"), (800, 600)


def channel(label, eye="", kind="", unit="", **more):
    return {"label": label, "eye": eye, "type": kind, "unit": unit} | more


def place(eye="both", unit="pixels", **more):
    return [channel(f"{eye}_{xy}", eye, f"Screen{xy}", unit, **more) for xy in "XY"]


def labelled(labels, unit):
    return [channel(label, unit=unit) for label in labels.split()]


def stream(channels, rows, time_s=None, rate_hz=100, source_id="a", offset_s=0.0, name="Eye"):
    time_s = 50 + np.arange(len(rows)) / 100 if time_s is None else time_s
    described = "".join(
        f"<channel>{''.join(f'<{key}>{text}</{key}>' for key, text in c.items())}</channel>"
        for c in channels
    )
    header = (
        f"<info><name>{name}</name><type>Gaze</type><channel_count>{len(channels)}</channel_count>"
        f"<nominal_srate>{rate_hz}</nominal_srate><channel_format>double64</channel_format>"
        f"<source_id>{source_id}</source_id><desc><channels>{described}</channels></desc></info>"
    )
    samples = [
        b"\x08" + np.array([t, *row], "<f8").tobytes() for t, row in zip(time_s, rows, strict=True)
    ]
    offsets = [(4, struct.pack("<dd", t, offset_s)) for t in (50, 55, 60)]
    return [
        (2, header.encode()),
        (3, struct.pack("<BI", 4, len(rows)) + b"".join(samples)),
        *offsets,
    ]


@pytest.fixture
def xdf(tmp_path):
    def write(*streams):
        chunks = [struct.pack("<H", 1) + b"<info><version>1.0</version></info>"] + [
            struct.pack("<HI", tag, number) + content
            for number, parts in enumerate(streams, 1)
            for tag, content in parts
        ]
        path = tmp_path / "a.xdf"
        path.write_bytes(b"XDF:" + b"".join(struct.pack("<BI", 4, len(c)) + c for c in chunks))
        return path

    return write


TOBII_APP = [
    c for e in ("left", "right") for c in (*place(e, "screencoords"), channel("p", e, "pupilsize"))
]
TOBII_SDK = labelled(
    "left_gaze_point_validity left_gaze_point_on_display_area_0 left_gaze_point_on_display_area_1"
    " left_pupil_diameter right_gaze_point_validity right_gaze_point_on_display_area_0"
    " right_gaze_point_on_display_area_1",
    "device",
)
GAZEPOINT = labelled("FPOGX FPOGY FPOGV BPOGX BPOGY BPOGV LPD LPV RPD RPV", "percent")
TWO_PUPILS = [
    channel("c", "both", "Confidence"),
    *place(unit="normalized"),
    *(channel("d", eye, "Diameter") for eye in ("right", "left")),
]
FROM_BELOW = GazeInlet(units="normalized", origin="bottom-left")


@pytest.mark.parametrize(
    ("channels", "inlet", "row", "eyes"),
    [
        (TOBII_APP, GazeInlet(), [0.25, 0.5, 3, 0.75, 0.5, 4], [200, 300, 3, 600, 300, 4]),
        (
            TOBII_APP,
            GazeInlet(preset="tobii-pro"),
            [NAN] * 3 + [1, 0, -1],
            [NAN] * 3 + [800, 0, NAN],
        ),
        (
            TOBII_SDK,
            GazeInlet(preset="tobiilsl"),
            [1, 0.25, 0.5, 3, 0, 0, 0],
            [200, 300, 3] + [NAN] * 3,
        ),
        (
            GAZEPOINT,
            GazeInlet(preset="gazepoint"),
            [0, 0, 0, 0.25, 0.5, 1, 9, 1, 8, 0],
            [200, 300, 9] + [NAN] * 3,
        ),
        (GAZEPOINT, GazeInlet(), [0.1, 0.1, 1, 0.25, 0.5, 0, 9, 1, 8, 1], [NAN] * 6),
        (TWO_PUPILS, FROM_BELOW, [1, 0.25, 0.75, 30, 40], [200, 150, 40, 200, 150, 30]),
        (TWO_PUPILS, FROM_BELOW, [0.9, 0.25, 0.75, 0, 40], [200, 150, 40, 200, 150, NAN]),
        (TWO_PUPILS, FROM_BELOW, [0.2, 0.25, 0.75, 30, 40], [NAN] * 6),
        (place("left", "percent"), GazeInlet(units="percent"), [25, 50], [200, 300] + [NAN] * 4),
        (place("left", "odd"), GazeInlet(units="normalized"), [0.25, 0.5], [200, 300] + [NAN] * 4),
        (
            labelled("x y a b", ""),
            GazeInlet(left=(0, 1), right=(0, 1), validity=("a", "b")),
            [7, 8, 0, 1],
            [NAN] * 3 + [7, 8, NAN],
        ),
        (
            labelled("x y c", ""),
            GazeInlet(right=(0, 1), confidence="c", min_confidence=80),
            [7, 8, 70],
            [NAN] * 6,
        ),
    ],
)
def test_a_stream_s_channels_give_each_eye_in_pixels(channels, inlet, row, eyes, xdf):
    gaze = read_gaze(xdf(stream(channels, [row])), inlet, SCREEN_PX)
    np.testing.assert_array_equal(as_table(gaze.samples)[0, 2:], eyes)


RELAY = [channel(xy, "both", metatype=f"Screen{xy}", coordinate_system="world") for xy in "XY"]


@pytest.mark.parametrize(
    ("channels", "inlet", "row", "cause"),
    [
        (RELAY, GazeInlet(), [700, 500], "scene camera"),
        (RELAY, GazeInlet(left=(0, 1), units="pixels"), [700, 500], "scene camera"),
        (place(unit="normalized", coordinate_system="world"), FROM_BELOW, [0, 1], "scene camera"),
        (place(unit="degrees"), GazeInlet(units="pixels"), [4, 5], "positions in degrees"),
        (place(unit="percent"), GazeInlet(), [25, 50], "about 50, which are not normalized"),
        (place(unit=""), GazeInlet(), [0.25, 0.5], "about 0.5, which are not pixels"),
    ],
)
def test_positions_that_would_give_wrong_pixels_are_refused(channels, inlet, row, cause, xdf):
    with pytest.raises(StreamingError, match=cause):
        read_gaze(xdf(stream(channels, [row])), inlet, SCREEN_PX)


def test_gaze_info_needs_no_units_and_says_why_positions_cannot_be_read(xdf, cli):
    info = gaze_info(xdf(stream(TWO_PUPILS, [[c, 0.2, 0.3, 3, 4] for c in (1, 1, 1, 0)])))
    assert (info.eye, info.missing_share) == ("both", 0.25)
    assert "scene camera" in cli("gaze", "info", xdf(stream(RELAY, [[7, 5]]))).out


@pytest.mark.parametrize("bunch", [1, 4])
def test_pauses_do_not_lower_the_rate_of_a_stream_that_declares_none(bunch, xdf):
    time_s = np.arange(1200) // bunch * bunch / 200 + np.repeat([50, 50.5, 110], 400)
    path = xdf(stream(place(), [[7, 5]] * 1200, time_s, rate_hz=0))
    info = gaze_info(path)
    assert (info.rate_hz, info.recorded_s) == pytest.approx((200, 6), rel=0.01)
    assert PlayedSource(FileFeed(path, SCREEN_PX), lambda: 0, "", SCREEN_PX).tracker.rate_hz == 0


def test_a_stream_may_run_below_its_nominal_rate(xdf):
    time_s = 50 + np.cumsum(np.repeat([0.001, 0.004, 0.001], [500, 250, 500]))
    info = gaze_info(xdf(stream(place(), [[7, 5]] * 1250, time_s, rate_hz=1000)))
    assert (info.rate_hz, info.other_rates_hz, info.recorded_s) == (1000, [250], 2)


def test_streams_of_one_name_are_joined_unless_they_ran_at_once(xdf):
    empty, left = stream(place(), []), stream(place("left"), [[7, 5]] * 3)
    later = stream(place("right"), [[8, 6]] * 2, [70, 70.02], rate_hz=50, source_id="b")
    gaze = read_gaze(xdf(later, empty, left))
    assert (gaze.eye, gaze.block_starts) == ("both", [0, 3])
    assert gaze.modes == {0: (100, "left"), 3: (50, "right")}
    path = xdf(left, stream(place(), [[8, 6]] * 2, source_id="b"))
    with pytest.raises(StreamingError, match="source id, 'a' or 'b'"):
        read_gaze(path)
    assert len(read_gaze(path, GazeInlet("b")).samples) == 2


def test_a_recording_is_compared_by_the_sender_s_stamps_and_the_rig_s_inlet(xdf):
    rows = [[1, 0.25, 0.75, 30, 40]] * 9
    live = read_gaze(xdf(stream(TWO_PUPILS, rows)), FROM_BELOW, SCREEN_PX).samples
    theirs = stream(TWO_PUPILS, rows, offset_s=12.3)
    ours = stream(place(), [[200, 150]] * 9, source_id="rig-gaze@caromlab", name="rig-gaze")
    for streams in ([theirs], [ours], [theirs, ours]):
        result = compare_with_file(live, xdf(*streams), SCREEN_PX, FROM_BELOW)
        assert (result.ok, result.matched, result.median_difference_px) == (True, 9, 0)
