"""The fake and the driver against the makers' pylink, which is only ever opened in dummy mode."""

import inspect
import io
import re
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from caromlab.streaming.errors import StreamingError
from caromlab.streaming.gaze import codes
from caromlab.streaming.geometry import Screen
from caromlab.streaming.messages.gaze import Camera, SetupRequest, SetupView
from caromlab.streaming.trackers.eyelink import display, link, reader, transfer
from caromlab.streaming.trackers.eyelink.source import EyeLinkSource
from caromlab.streaming.trackers.fake_eyelink import items as fake_items
from caromlab.streaming.trackers.fake_eyelink import link as fake
from caromlab.streaming.trackers.fake_eyelink.settings import FakeEyeLinkSettings
from caromlab.streaming.trackers.fake_eyelink.transfer import FakeDisk
from tests.gaze_support import ManualClock, ScriptedWindow, only

pylink = pytest.importorskip("pylink")


@pytest.fixture
def dummy():
    opened = pylink.EyeLink(None)
    yield opened
    opened.close()


def dummy_module(opened):
    return SimpleNamespace(**vars(pylink) | {"EyeLink": lambda _: opened})


def methods(kind):
    return {n: f for n, f in vars(kind).items() if inspect.isfunction(f) and not n.startswith("_")}


def parameters(function):
    """Of a Python function, or of a C function by the first line of its docstring."""
    if inspect.isfunction(function):
        return [name for name in inspect.signature(function).parameters if name != "self"]
    listed = re.search(rf"{function.__name__}\((.*?)\)", function.__doc__)[1]
    return [name.split("=")[0].strip().lower() for name in listed.split(",") if name.strip()]


def test_the_fake_link_has_pylink_s_names_and_parameters():
    misspelt = {"tiemout": "timeout"}
    for name, function in (methods(fake.FakeLink) | methods(FakeDisk)).items():
        real = [misspelt.get(p, p) for p in parameters(getattr(pylink.EyeLink, name))]
        optional = {"receiveDataFile": ["opt"], "doTrackerSetup": ["width", "height"]}.get(name, [])
        assert parameters(function) + optional == real, name
    assert all(hasattr(pylink, name) for name in methods(fake.FakePylink))
    assert parameters(fake.KeyInput.__init__) == parameters(pylink.KeyInput.__init__)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (fake_items.Sample, "Sample"),
        (fake_items.SampleData, "SampleData"),
        (fake_items.Event, "EndSaccadeEvent"),
        (fake_items.Event, "EndFixationEvent"),
        (fake_items.Event, "EndBlinkEvent"),
        (fake_items.MessageItem, "MessageEvent"),
    ],
)
def test_the_fake_s_items_have_pylink_s_getters(ours, theirs):
    getters = {name for name in methods(ours) if name.startswith("get")}
    assert getters
    assert getters <= set(dir(getattr(pylink.tracker, theirs)))


def test_the_display_has_each_of_pylink_s_callbacks():
    callbacks = methods(pylink.EyeLinkCustomDisplay)
    del callbacks["draw_cross_hair"]
    for name, function in callbacks.items():
        assert parameters(getattr(display.CalibrationDisplay, name)) == parameters(function), name


def test_our_codes_are_pylink_s():
    ours = (*codes.END_EVENTS, codes.MESSAGE, codes.LOST_DATA, codes.SAMPLE, codes.MISSING)
    names = "ENDBLINK ENDSACC ENDFIX MESSAGEEVENT LOSTDATAEVENT SAMPLE_TYPE MISSING_DATA"
    assert ours == tuple(getattr(pylink, name) for name in names.split())
    keys = {"escape": "ESC_KEY", "return": "ENTER_KEY", "page up": "PAGE_UP", "f10": "F10_KEY"}
    keys |= {name: f"CURS_{name.upper()}" for name in ("up", "down", "left", "right")}
    assert {k: display.key_code(k) for k in keys} == {
        k: getattr(pylink, v) for k, v in keys.items()
    }
    assert [display.key_code(name) for name in ("c", "[+]", "left shift")] == [99, 43, 0]


def test_the_reader_takes_pylink_s_own_sample_objects():
    fields = dict.fromkeys(parameters(pylink.Sample.__init__), (0, 0))
    fields |= {"time": 7000.0, "flags": 0xC002, "gx": (-32768.0, 3.0), "gy": (-32768.0, 4.0)}
    sample, items = pylink.Sample(**fields | {"pa": (0.0, 900.0)}), iter([codes.SAMPLE, 0])
    queue = SimpleNamespace(getNextData=lambda: next(items), getFloatData=lambda: sample)
    (row,) = reader.drain(queue, SimpleNamespace(to_session=lambda t: 2 * t)).rows
    assert str(row) == "(14.001, 7.0005, nan, nan, nan, 3.0, 4.0, 900.0)"


def test_a_dummy_link_is_never_taken_for_a_tracker(dummy):
    with pytest.raises(StreamingError, match="simulated"):
        link.connect(dummy_module(dummy), "unused")


def test_a_whole_session_s_calls_and_callbacks_run_on_the_real_library(dummy, monkeypatch):
    for module in (link, display):
        monkeypatch.setattr(module, "is_up", lambda _: True)
    clock = time.perf_counter
    source = EyeLinkSource(
        dummy_module(dummy), FakeEyeLinkSettings(kind="fake-eyelink"), Screen(), clock
    )
    window = ScriptedWindow(ManualClock(), [], ["escape", "x"])
    assert "no validation" in source.set_up(SetupRequest(action="calibrate"), window).text
    assert any("C: calibrate" in view.text for view in window.shown)
    for script in (["escape"], None):
        window = ScriptedWindow(ManualClock(), [], script)
        result = source.set_up(SetupRequest(action="drift_check", x_px=300, y_px=200), window)
        assert result.text == "it was cancelled"
        assert (300, 200) in [view.target_px for view in only(SetupView, window.shown)]
    source.poll()
    assert source.tracker.connected


def test_pylink_s_cross_hairs_span_the_picture(dummy):
    """With no eye in view, pylink draws a line along the whole top edge."""
    window = ScriptedWindow(ManualClock())
    with display.forwarding(pylink, dummy, window, window.clock, lambda: "") as forwarder:
        forwarder.__updateimgsize__(192, 160)  # These two calls are as pylink's library makes them.
        forwarder.setup_image_display(384, 320)
        forwarder.set_image_palette([0], [0], [0])
        for line in range(1, 161):
            forwarder.draw_image_line(192, line, 160, [0] * 192)
    (frame,) = only(Camera, window.shown)
    assert min(Image.open(io.BytesIO(frame.jpeg)).getpixel((188, 0))) > 200


def test_a_transfer_that_brings_no_file_fails(dummy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(StreamingError, match="0 bytes arrived"):
        transfer.receive_from_eyelink(dummy, "A.EDF")
    assert not Path("A.EDF").exists()
