import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze import asc, files
from caromlab.streaming.gaze.channels import GazeInlet
from caromlab.streaming.gaze.files import gaze_info, read_gaze
from caromlab.streaming.gaze.samples import as_table
from tests.gaze_support import write_asc

ROWS = [
    "1000\t  10.5\t  20.0\t 900.0\t...",
    "1001\t   .\t   .\t    0.0\t...",
    "1002\t -3.0\t 4.0\t 901.0\t...",
]

# Counted with grep, mne, pymovements and eyelinkio: samples, fixations, saccades, blinks, rate.
COUNTS = {
    "eyelinker_mono500.asc": (1834, 12, 8, 0, 500),
    "eyelinker_mono1000.asc": (3619, 10, 6, 0, 1000),
    "eyelinker_mono2000.asc": (8976, 13, 9, 0, 2000),
    "eyelinker_bino1000.asc": (3467, 24, 16, 0, 1000),
    "eyelinker_monoRemote500.asc": (41582, 300, 296, 3, 500),
    "pymovements_bino1000_duo.asc": (368, 4, 2, 2, 1000),
    "pymovements_mono1000_input.asc": (433, 1, 1, 1, 1000),
    "pymovements_mono2000_floattime.asc": (16, 2, 1, 0, 2000),
    "eyelinkio_test_raw.edf": (66827, 21, 19, 7, 1000),
}


@pytest.mark.parametrize("name", COUNTS)
def test_gaze_info_gives_the_counts_of_real_files(name, data, cli):
    info = json.loads(cli("gaze", "info", data / "gaze" / name, "--json").out)
    keys = ("samples", "fixations", "saccades", "blinks", "rate_hz")
    assert tuple(info[key] for key in keys) == COUNTS[name]


@pytest.mark.parametrize(
    ("name", "counts"),
    [("minimal", [9, 9]), ("clock_resets", [175, 27815]), ("empty_streams", [0, 10, 1, 0])],
)
def test_an_xdf_file_without_gaze_lists_its_streams(name, counts, data, cli):
    path = data / "gaze" / f"xdf_{name}.xdf"
    info = gaze_info(path)
    assert (info.samples, [stream["samples"] for stream in info.streams]) == (0, counts)
    assert f"{counts[-1]} samples" in cli("gaze", "info", path).out


def test_samples_equal_a_plain_reading_whatever_the_size_of_a_stretch(data, monkeypatch):
    path = data / "gaze" / "pymovements_bino1000_duo.asc"
    lines = [line.split()[:7] for line in path.read_text().splitlines() if line[:1].isdigit()]
    plain = np.array([[0.0 if word == "." else float(word) for word in line] for line in lines])
    monkeypatch.setattr(asc, "_STRETCH_CHARACTERS", 501)
    table = as_table(read_gaze(path).samples)
    np.testing.assert_array_equal(table[:, 0], plain[:, 0] / 1000)
    np.testing.assert_array_equal(np.nan_to_num(table[:, 2:]), plain[:, 1:])


def test_repeated_stamps_become_half_milliseconds_across_stretches(data, monkeypatch):
    monkeypatch.setattr(asc, "_STRETCH_CHARACTERS", 4001)
    gaze = read_gaze(data / "gaze" / "eyelinker_mono2000.asc")
    for block in np.split(gaze.samples["time_s"], gaze.block_starts[1:]):
        np.testing.assert_allclose(np.diff(block), 0.0005, atol=1e-9)


def test_a_block_may_open_on_the_second_sample_of_a_millisecond(tmp_path):
    rows = [f"{stamp}\t1.0\t2.0\t3.0\t..." for stamp in (1000, 1001, 1001, 1002)]
    time_s = read_gaze(write_asc(tmp_path / "a.asc", *rows, rate=2000)).samples["time_s"]
    assert time_s.tolist() == [1.0005, 1.001, 1.0015, 1.002]


@pytest.mark.parametrize("name", ["test_raw.edf", "test_raw_binocular.edf"])
def test_edf_samples_equal_eyelinkio_s_and_keep_the_tracker_s_time(name):
    eyelinkio = pytest.importorskip("eyelinkio")
    path = Path(eyelinkio.__file__).parent / "tests" / "data" / name
    gaze, theirs = read_gaze(path), eyelinkio.read_edf(path)
    seen = ~np.isnan(gaze.samples["left_x_px"])
    np.testing.assert_array_equal(gaze.samples["left_x_px"][seen], theirs["samples"][0][seen])
    assert np.isnan(theirs["samples"][0][~seen]).mean() > 0.9
    assert len(gaze.messages) == len(theirs["discrete"]["messages"])
    steps_s = np.diff(gaze.samples["time_s"])
    assert (np.flatnonzero(steps_s > 1.5 / gaze.rate_hz) + 1).tolist() == gaze.block_starts[1:]


def test_a_damaged_edf_is_refused_in_one_line(data, tmp_path, cli):
    path = tmp_path / "cut é.edf"
    path.write_bytes((data / "gaze" / "eyelinkio_test_raw.edf").read_bytes()[:200])
    code, out, err = cli("gaze", "info", path)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert "cut é.edf" in err


def test_velocity_and_resolution_columns_are_passed_over(tmp_path):
    row = "1000\t1.0\t2.0\t3.0\t4.0\t5.0\t6.0\t" + "9.9\t" * 6 + "....."
    path = write_asc(tmp_path / "a.asc", row, layout="GAZE\tLEFT\tRIGHT\tVEL\tRES")
    assert read_gaze(path).samples.tolist() == [(1, 1, 1, 2, 3, 4, 5, 6)]


def test_a_message_s_leading_number_is_subtracted_from_its_time(tmp_path):
    path = write_asc(tmp_path / "a.asc", "MSG\t2000 -11 SHOWN größer", "MSG 2000 7", "MSG 2000")
    assert read_gaze(path).messages[1:] == [(2.011, "SHOWN größer"), (2, "7"), (2, "")]


@pytest.mark.parametrize(
    "more",
    ["1 left\n2 middle", "1\t0.5\t0.25\t0.1", "1001 points\nend of block\n  start with samples"],
)
@pytest.mark.parametrize("stretch", [7, 2**18])
def test_a_message_keeps_its_further_lines(more, stretch, tmp_path, monkeypatch):
    monkeypatch.setattr(asc, "_STRETCH_CHARACTERS", stretch)
    after_gap = ["MSG\t1002 pause", "9000 1 2 3", "MSG\t9000 last", "7"]
    rows = [ROWS[0], f"MSG\t1000 which?\n{more}", *ROWS[1:], *after_gap]
    gaze = read_gaze(write_asc(tmp_path / "a.asc", *rows))
    assert gaze.samples["time_s"].tolist() == [1, 1.001, 1.002, 9]
    assert [m.text for m in gaze.messages[1:]] == [f"which?\n{more}", "pause", "last\n7"]


@pytest.mark.parametrize("indent", ["   ", ""])
def test_a_calibration_report_after_a_block_without_an_end_holds_no_samples(indent, tmp_path):
    report = ["MSG\t5000 !CAL Cal coeff:", f"{indent}7331.9  19.8  5.4 -0.08", "  5002 4.1 4.5 1.8"]
    assert len(read_gaze(write_asc(tmp_path / "a.asc", *ROWS, *report)).samples) == 3


@pytest.mark.parametrize("row", ["995\t  1.0\t  2.0\t  3.0\t...", "995 1 2 3"])
def test_a_sample_after_a_message_may_be_older_than_its_block_s_start(row, tmp_path):
    assert len(read_gaze(write_asc(tmp_path / "a.asc", "MSG\t1004 go", row)).samples) == 1


def test_a_damaged_sample_after_a_message_is_still_named(tmp_path):
    with pytest.raises(StreamingError, match="line 9: a sample must start"):
        read_gaze(write_asc(tmp_path / "a.asc", *ROWS, "MSG\t1002 go", "1003\t1.0"))


def test_each_message_is_read_in_its_own_encoding(tmp_path):
    texts = [
        ("grün", "cp1252"),
        ("5 € à côté", "cp1252"),
        ("緑 grün", "utf-8"),
        ("\x81", "latin-1"),
    ]
    path = write_asc(tmp_path / "a.asc", *ROWS)
    lines = [f"MSG\t1002 say {text}\n".encode(encoding) for text, encoding in texts]
    path.write_bytes(path.read_bytes() + b"".join(lines))
    assert [m.text for m in read_gaze(path).messages[1:]] == [f"say {text}" for text, _ in texts]


def test_positions_count_from_the_top_left_of_the_screen_of_their_block(tmp_path):
    lines = []
    for start, (corners, place) in enumerate(
        [
            ("-500 -250 499 249", "-250.0\t-150.0"),
            ("-500 250 499 -249", "-250.0\t150.0"),
            ("0 0 1999 999", "500.0\t200.0"),
            ("1000 0 1999 499", "1250.0\t100.0"),
        ],
        2000,
    ):
        lines += [f"MSG\t{start} GAZE_COORDS {corners}", f"START\t{start}\tRIGHT\tSAMPLES"]
        lines += [f"{start}\t{place}\t9.0", f"EFIX R {start} {start} 1\t{place}\t9"]
    gaze = read_gaze(write_asc(tmp_path / "a.asc", *lines))
    assert gaze.screen_px == (1000, 500)
    assert as_table(gaze.samples)[:, 5:7].tolist() == 4 * [[250, 100]]
    assert [(event.x_px, event.y_px) for event in gaze.events] == 4 * [(250, 100)]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: "Pilot 3\n\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace("\t", " "),
        lambda text: text.replace(" .\t", ".\t").replace("  ", ""),
        lambda text: text.replace("\n", "\t\t\n"),
        lambda text: text.replace("\n", "\n  "),
        lambda text: text.replace(".5", ",5").replace(".0", ",0"),
        lambda text: text.replace("\t...", "", 1),
        lambda text: text.lower(),
        lambda text: text.rstrip(),
        lambda text: text + "1003\t 55.0\t 6",
    ],
)
def test_a_file_saved_another_way_gives_the_same_samples(resave, tmp_path):
    path = write_asc(tmp_path / "a.ASC", *ROWS)
    clean = read_gaze(path)
    path.write_bytes(resave(path.read_text()).encode())
    again = read_gaze(path)
    assert len(clean.samples) == 3
    assert (again.samples.tobytes(), again.screen_px) == (clean.samples.tobytes(), (1000, 500))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1003\t1.0\t...", "line 8: a sample must start with 4 numbers"),
        ("1003;1.0;2.0;3.0", "line 8: a sample must start with 4 numbers"),
        ("999\t1.0\t2.0\t3.0", "line 8: the time goes back"),
        ("1e999\t1.0\t2.0\t3.0", "line 8: .* out of range"),
        ("EFIX R 1000", "line 8: a damaged EFIX line"),
        ("SAMPLES\tHREF\tLEFT\tRATE\t500", "line 8: the samples are not screen positions"),
        ("SAMPLES\tGAZE\tLEFT\tRATE\t0", "line 8: a damaged SAMPLES line"),
        ("PRESCALER\t10", "line 8: positions are scaled"),
        ("x" * 400_000, "line 8: a line of over"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_line_is_named(line, cause, tmp_path):
    with pytest.raises(StreamingError, match=f"a.asc, {cause}"):
        read_gaze(write_asc(tmp_path / "a.asc", *ROWS, line))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.asc", b"", "not an ASC file"),
        ("a.asc", "SAMPLES GAZE LEFT RATE 500\n".encode("utf-16"), "not an ASC file"),
        ("a.asc", b"1000\t1.0\t2.0\t3.0\n", "before any SAMPLES line"),
        ("a.edf", b"0       an EEG file", "not an EyeLink EDF"),
        ("a.xdf", b"nothing", "not a readable XDF"),
        ("a.csv", b"x,y", "ends in .asc, .edf, .xdf"),
        ("big.asc", b"#" * 101, "over the limit"),
    ],
)
def test_another_kind_of_file_is_refused(name, content, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StreamingError, match=f"{name}.*{cause}"):
        read_gaze(tmp_path / name)


WORDS = "MSG EFIX ESACC EBLINK START END SAMPLES EVENTS GAZE RATE L LEFT . 1000 2e3 nan -1 \n \n"


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=30))
def test_any_jumble_of_its_words_is_read_or_refused(tmp_path_factory, words):
    path = write_asc(tmp_path_factory.getbasetemp() / "jumble.asc", " ".join(words))
    try:
        time_s = read_gaze(path).samples["time_s"]
    except StreamingError as error:
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert (np.diff(time_s) >= 0).all()


def test_an_xdf_file_cut_off_by_a_crash_gives_what_it_has(data, tmp_path):
    path = tmp_path / "cut.xdf"
    path.write_bytes((data / "gaze" / "xdf_clock_resets.xdf").read_bytes()[:700_001])
    inlet = GazeInlet("BioSemi", left=(0, 1), units="normalized")
    assert 10_000 < len(read_gaze(path, inlet, (8, 6)).samples) < 27_815
    with pytest.raises(StreamingError, match="name one gaze stream among 'MyMarkerStream'"):
        read_gaze(path, GazeInlet("Tobii"))


def test_a_stream_whose_channels_are_unknown_is_counted_and_not_read(data):
    path, inlet = data / "gaze" / "xdf_minimal.xdf", GazeInlet("SendDataC")
    info = gaze_info(path, inlet)
    assert (info.samples, info.rate_hz, info.missing_share) == (9, 10, None)
    with pytest.raises(StreamingError, match=r"minimal\.xdf: .* does not say which channels"):
        read_gaze(path, inlet)
    with pytest.raises(StreamingError, match="holds text"):
        read_gaze(path, GazeInlet("SendDataString"))
