import contextlib
import math
import os
import signal
import socket
import threading

import msgspec
import pytest
from playwright.sync_api import expect

from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import get_task
from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor import live_feed
from caromlab.services.runtime.monitor.launch import Monitor
from caromlab.services.runtime.supervisor import Supervisor
from caromlab.streaming.bus import Bus
from caromlab.streaming.gaze.samples import gaze_message
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.gaze import SetupResult, Tracker
from caromlab.streaming.messages.system import END_NOTE, Note, OperatorState
from caromlab.streaming.messages.task import (
    BallSample,
    Click,
    KeyState,
    Path,
    Phase,
    Prediction,
    Session,
    Thought,
    Trial,
)
from tests.recordings import PARTICIPANT, TABLE, scene
from tests.services.runtime.monitor.conftest import serving
from tests.services.runtime.monitor.test_server import AsIfPublic
from tests.support import collect
from tests.warm_start import at_work

DASH = "\N{EN DASH}"
MODEL = "<img src=x>"
# The colour at a place, which is given as shares of a scene that is centred in the canvas.
COLOUR_AT = """([x, y, aspect]) => {
  const canvas = document.getElementById("scene-canvas");
  const height = Math.min(canvas.height, canvas.width / aspect);
  const left = canvas.width / 2 + (x - 0.5) * height * aspect;
  const top = canvas.height / 2 + (y - 0.5) * height;
  return [...canvas.getContext("2d").getImageData(left, top, 1, 1).data];
}"""


def start_trial(bus):
    tracker = Tracker(kind="synthetic", simulated=True, rate_hz=0, eye="left", screen_px=(800, 600))
    belief = {"none": 0.1, "red": 0.65, "green": 0.25}
    for message in (
        Session(
            participant=PARTICIPANT, task="bumper", simulated=True, trials=9, keys={"z": "red"}
        ),
        tracker,
        scene(4, bus.now(), position=3),
        Trial(trial=4, event="onset"),
        BallSample(trial=4, time_s=0.5, x=250.0, y=300.0, vx=300.0, vy=0.0),
        KeyState(held=["red"]),
        Prediction(model=MODEL, trial=4, input_t=bus.now(), belief=belief, note="<u>hm</u>"),
        Thought(
            model=MODEL, trial=4, paths=[Path("green", [250, 850], [300, 70])], simulations=500
        ),
    ):
        bus.send(message)
    bus.flush()


def shows(page, x, y, strongest, each_try=lambda: None, size=(1000, 620)):
    """Wait until a place in the scene is painted, with this channel the strongest; white is red."""

    def look(wait_s):
        each_try()
        page.wait_for_timeout(1000 * wait_s)
        *colour, alpha = page.evaluate(COLOUR_AT, [x / size[0], y / size[1], size[0] / size[1]])
        return (
            [colour]
            if alpha and "rgb"[colour.index(max(colour))] == strongest and max(colour) > 150
            else []
        )

    return collect(look, 1)


def test_a_page_that_joins_mid_trial_shows_it_all_with_text_as_text(bus, monitor, page):
    start_trial(bus)
    with monitor() as (url, _):
        page.goto(url)
        expect(page.locator("#participant")).to_have_text(PARTICIPANT)
        expect(page.locator("#trial")).to_have_text("3 of 9")
        expect(page.locator("#scene-name")).to_have_text(TABLE.name)
        expect(page.locator("#marks span")).to_have_text(
            ["Simulated participant", "Simulated gaze (synthetic)"]
        )
        expect(page.locator("kbd.down")).to_have_text("z · red")
        expect(page.locator(".model .name")).to_have_text(MODEL)
        expect(page.locator(".model .bars b")).to_have_text(["10%", "65%", "25%"])
        expect(page.locator(".model .effort")).to_contain_text("500 simulations")
        assert page.locator("main img, main u, [onclick]").count() == 0
        assert shows(page, 255, 300, "b")
        assert shows(page, 460, 330, "r")
        assert shows(page, 820, 100, "g")

        def look_at_the_middle_of_the_table():
            bus.send(gaze_message([(bus.now(), 0, 1100, 670, 1, 1100, 670, 1)], bus.now()))

        bus.send(Thought(model=MODEL, trial=4))
        bus.send(scene(5, bus.now(), scene=encode_scene(get_task("bumper"), TABLE.swap_colours())))
        assert shows(page, 500, 310, "g")
        assert shows(page, 500, 310, "r", look_at_the_middle_of_the_table)


def test_plinko_shows_the_holes_and_their_densities(bus, monitor, page):
    task = get_task("plinko")
    bus.send(scene(1, bus.now(), scene=encode_scene(task, task.generate(1, 0)[0])))
    bus.send(Prediction(model="m", trial=1, input_t=0.0, belief={"1": 0.2, "2": 0.3, "3": 0.5}))
    with monitor() as (url, _):
        page.goto(url)
        expect(page.locator(".model .bars small")).to_have_text(["hole 1", "hole 2", "hole 3"])
        pictures = set()
        for peak in "123":
            densities = {hole: [0.0, 1.0 + 5 * (hole == peak), 0.0] for hole in "123"}
            fields = {"density_x": [50.0, 350.0, 650.0], "densities": densities}
            bus.send(Thought(model="m", trial=1, simulations=int(peak), **fields))
            expect(page.locator(".effort")).to_contain_text(f"{peak} simulation")
            pictures.add(page.evaluate("document.getElementById('scene-canvas').toDataURL()"))
        assert len(pictures) == 3


def start_toy_trial(bus, page, url, name, belief):
    """The ball is at (120, 30). A model may have any name, and a path any action."""
    page.goto(url)
    expect(page.locator("#link")).to_be_hidden()
    task = get_task(name)
    bus.send(scene(1, bus.now(), scene=encode_scene(task, task.scene_type("spot", 120.0, 30.0))))
    bus.send(Trial(trial=1, event="onset"))
    bus.send(Prediction(model="constructor", trial=1, input_t=bus.now(), belief={"?": math.nan}))
    bus.send(Prediction(model="a", trial=1, input_t=bus.now(), belief=belief))
    bus.send(Thought(model="a", trial=1, paths=[Path("?", [60, 60], [5, 10]), Path("", [1], [])]))
    expect(page.locator("#scene-about")).to_have_text(task.title)
    expect(page.locator(".model .name")).to_have_text(["a", "constructor"])


def test_a_choice_without_colours_has_a_bar_and_a_key_for_each_option(bus, monitor, page):
    with monitor() as (url, _):
        start_toy_trial(bus, page, url, "toy-choice", {"b": 0.25, "d": 0.75})
        bars = page.locator(".model").first.locator(".bars b")
        expect(bars).to_have_text(["0%", "25%", "0%", "75%"])
        colours = page.locator("kbd").evaluate_all("k => k.map(e => getComputedStyle(e).color)")
        assert len(set(colours)) == 4
        assert shows(page, 60, 10, "b", size=(200, 100))  # A path's end, in the model's violet.
        bus.send(Trial(trial=1, event="end", response="d"))
        expect(page.locator("#outcome")).to_have_text("Last answer: d, but it was c")


def test_a_point_is_a_heat_map_with_the_click_and_the_answer(bus, monitor, page):
    with monitor() as (url, _):
        start_toy_trial(bus, page, url, "toy-point", {"30 75": 0.9, "170 15": 0.1})
        expect(page.locator(".summary")).to_have_text(["Peak at (30, 75)", ""])
        assert shows(page, 30, 75, "b", size=(200, 100))
        bus.send(Click(value=(160.0, 60.0)))
        bus.send(Trial(trial=1, event="end"))
        expect(page.locator("#outcome")).to_have_text(
            "Last answer: (160, 60), but it was (120, 30)"
        )
        assert shows(page, 160, 60, "b", size=(200, 100))


def test_a_rating_of_zero_is_shown_beside_the_histogram(bus, monitor, page):
    with monitor() as (url, _):
        start_toy_trial(bus, page, url, "toy-rating", {"47.5": 0.4, "52.5": 0.6})
        expect(page.locator(".summary").first).to_have_text("Peak at 53")
        bus.send(Trial(trial=1, event="end", response=0.0, answer=4.0))
        expect(page.locator("#outcome")).to_have_text("Last answer: 0, correct")
        expect(page.locator("#session-caption")).to_contain_text("within tolerance")


def test_a_double_click_sends_one_command_that_names_its_trial(bus, monitor, page):
    def press(*names):
        for name in names:
            page.get_by_role("button", name=name, exact=True).click()

    with monitor() as (url, _):
        page.goto(url)
        offered = ["pause", "recalibrate", "redo", "abort"]
        bus.send(OperatorState(commands=offered, redo_trial=7, redo_label="trial 3 (attempt 2)"))
        page.get_by_role("button", name="Redo trial 3").dblclick()
        page.get_by_role("button", name="Pause").dblclick()
        expect(page.get_by_role("button", name="Resume")).to_be_disabled()
        press("Recalibrate", "Abort", "Go on with it")
        failed = {"waiting": "calibration", "text": "the calibration failed"}
        bus.send(OperatorState(paused=True, commands=["resume", "skip", "abort"], **failed))
        expect(page.locator("#waiting span")).to_have_text(
            "The calibration failed · A pause comes next"
        )
        press("Go on without", "Resume", "Abort", "Abort the session")
        sent = {(m.command, m.trial, m.seq) for m in collect(bus.poll, 6)}
    names = ["redo", "pause", "recalibrate", "skip", "resume", "abort"]
    assert sorted(s[:2] for s in sent) == sorted((name, 7 * (name == "redo")) for name in names)
    assert ("abort", 0, 6) in sent


def tell_of(bus, worker, kind, text):
    bus.send(Note(kind=kind, text=f"{worker} {text}", level="alarm", data={"worker": worker}))


def test_each_fault_has_a_banner_in_view_at_every_size(bus, monitor, page):
    start_trial(bus)
    bus.send(scene(9, bus.now(), position=3, attempt=2))
    bus.send(OperatorState(waiting="gaze", text="no gaze", commands=["pause", "skip", "abort"]))
    result = "The calibration failed: " + "a mean error of 1.9°, " * 4
    bus.send(SetupResult(action="calibrate", ok=False, text=result))
    with monitor() as (url, _):
        page.goto(url)
        expect(page.locator("#trial")).to_have_text("3 of 9 (attempt 2)")
        bus.send(Prediction(model="m", trial=9, input_t=0.0, belief={"red": 1.0}))
        tell_of(bus, "model m", "silent", "does not answer")
        tell_of(bus, "gaze", "crash", "stopped")
        expect(page.locator("#alarms .alarm")).to_contain_text(
            ["model m does not answer · since", "gaze stopped · since"]
        )
        expect(page.locator(".model.stale .note")).to_contain_text("Silent since")
        expect(page.locator("#figures dd").first).to_have_text(f"{DASH}Hz")
        for width, height in ((1024, 768), (768, 1024)):
            page.set_viewport_size({"width": width, "height": height})
            page.locator("#this-session").scroll_into_view_if_needed()
            for part in page.locator("header :is(dd, button, a), #notices p:visible").all():
                expect(part).to_be_in_viewport(ratio=1)
            boxes = [button.bounding_box() for button in page.locator("button:visible").all()]
            assert min(min(box["width"], box["height"]) for box in boxes) >= 44
            cut = "all => all.filter(e => e.scrollWidth > e.clientWidth).length"
            assert page.locator("html, header dd, #log li").evaluate_all(cut) == 0
        tell_of(bus, "model m", "recovered", "answers again")
        expect(page.locator(".model.stale")).to_have_count(0)


def test_new_beliefs_are_never_drawn_over_the_last_scene(bus, monitor, page, monkeypatch):
    start_trial(bus)
    drawn, load_scene = threading.Event(), live_feed.load_scene
    painted = """canvas => canvas.getContext("2d")
        .getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"""
    with monitor() as (url, _):
        page.goto(url)
        assert shows(page, 460, 330, "r")
        monkeypatch.setattr(live_feed, "load_scene", lambda m: drawn.wait(60) and load_scene(m))
        bus.send(scene(5, bus.now(), name="next"))
        bus.send(Prediction(model=MODEL, trial=5, input_t=0.0, belief={"green": 1.0}))
        expect(page.locator(".model .bars b")).to_have_text(["0%", "0%", "100%"])
        assert page.inner_text("#scene-name") == "next"
        assert not page.locator("#scene-canvas").evaluate(painted)
        drawn.set()
        assert shows(page, 460, 330, "r")


def test_an_open_bare_view_goes_on_to_the_next_session(bus, monitor, page, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as free:
        settings = AsIfPublic(port=free.getsockname()[1])
    with monitor(settings) as (url, _):
        page.goto(f"{url}?bare")
        expect(page.locator("#link")).to_be_hidden()
    expect(page.locator("#link")).to_contain_text("Reconnecting")
    with monitor(settings):
        expect(page.locator("#link")).to_be_hidden()


def test_an_alarm_stays_until_it_is_dismissed(bus, monitor, page):
    bus.send(Note(kind="crash", text="<b>a model died</b>", level="alarm"))
    bus.send(scene(1, bus.now(), scene={"no": "scene"}))
    with monitor() as (url, _):
        page.goto(url)
        expect(page.locator("#alarms")).to_contain_text("<b>a model died</b>")
        page.get_by_role("button", name="Dismiss").click()
        expect(page.locator("#alarms p")).to_have_count(0)
        expect(page.locator("#log")).to_contain_text("a model died")
        expect(page.locator("#scene-about")).to_contain_text("cannot be drawn")


def test_the_bare_view_is_the_scene_and_its_marks_without_the_token(bus, monitor, page):
    start_trial(bus)
    with monitor() as (url, access):
        page.goto(url)
        expect(page.locator("#controls")).to_be_visible()
        page.get_by_role("link", name="Bare view").click()
        expect(page.locator("#marks")).to_contain_text("Simulated participant")
        assert access.token not in page.url
        words = " ".join(page.inner_text("body").split())
        assert words == "Simulated participant Simulated gaze (synthetic)"
        assert page.locator("#scene-canvas").bounding_box()["width"] > 1200
        assert shows(page, 460, 330, "r")


def test_pages_tell_of_a_hub_or_monitor_that_hangs_or_dies_and_of_the_end(tmp_path, page, browser):
    def told(where, words):
        def look(wait_s):
            supervisor.check(wait_s)
            return [True] if words in where.inner_text("body") else []

        return collect(look, 1)

    @contextlib.contextmanager
    def stopped(name):
        process = at_work(supervisor.pids()[name])
        process.suspend()
        try:
            yield
        finally:
            process.resume()

    with Supervisor(tmp_path / "r.sqlite", {}) as supervisor, browser.new_page() as bare:
        start_trial(supervisor.bus)
        supervisor.bus.send(OperatorState(paused=True, commands=["resume"]))
        page.goto(url := Monitor(supervisor, MonitorSettings()).url())
        bare.goto(f"{url}?bare")
        for name, words in (("hub", "session does not answer"), ("monitor", "not answered since")):
            expect(page.locator("body.frozen")).to_have_count(0)
            expect(page.locator("#figures dd").last).not_to_have_text(f"{DASH}messages")
            with stopped(name):
                expect(page.locator("#notices")).to_contain_text(words)
                clock = page.inner_text("#clock")
                expect(bare.locator("#notices")).to_contain_text(words)
                expect(page.locator("body.frozen #figures dd")).to_contain_text([DASH] * 6)
                assert page.inner_text("#clock") == clock

        os.kill(supervisor.pids()["monitor"], signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
        assert told(page, "It is running again")
        expect(page.locator("#waiting")).to_contain_text("A pause comes next")
        expect(page.get_by_role("button", name="Resume")).to_be_enabled()


def test_a_monitor_that_outlasts_its_session_says_that_it_has_ended(tmp_path, page):
    with contextlib.ExitStack() as session:
        address = session.enter_context(running_hub(tmp_path / "r.sqlite"))
        bus = session.enter_context(Bus(address, "supervisor"))
        with serving(address) as (url, _):
            page.goto(url)
            bus.send(Phase(name="aborted"))
            bus.send(Note(kind=END_NOTE, text="the session has ended"))
            expect(page.locator("#log")).to_contain_text("has ended")
            session.close()
            expect(page.locator("#link")).to_contain_text("has ended: it was aborted")
            expect(page.locator("#notices .alarm")).to_have_count(0)
            expect(page.get_by_role("button", name="Pause")).to_be_disabled()


def test_a_rig_cannot_name_a_host_to_listen_on():
    with pytest.raises(msgspec.ValidationError, match="IPv4 address"):
        msgspec.convert({"listen": "everywhere"}, MonitorSettings)


def test_gaze_shows_on_the_whole_screen_until_there_is_a_scene(bus, monitor, page):
    bus.send(Tracker(kind="replay", simulated=True, rate_hz=0, eye="left", screen_px=(1000, 620)))

    def look():
        bus.send(gaze_message([(bus.now(), 0, 700, 200, 1, 700, 200, 1)], bus.now()))

    with monitor() as (url, _):
        page.goto(url)
        expect(page.locator("#scene-name")).to_have_text("Gaze on the screen")
        assert shows(page, 700, 200, "r", look)
