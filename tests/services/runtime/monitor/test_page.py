import math
import os
import signal
from urllib.parse import urlsplit

import msgspec
import pytest
from playwright.sync_api import expect

from caromlab.envs.scene_files import encode_scene
from caromlab.envs.task import get_task
from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor.launch import Monitor
from caromlab.services.runtime.supervisor import Supervisor
from caromlab.streaming.gaze.samples import gaze_message
from caromlab.streaming.messages.gaze import Tracker
from caromlab.streaming.messages.system import Note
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
from tests.support import collect

MODEL = "<img src=x>"
# The colour at a place, which is given as shares of a scene that is centred in the canvas.
COLOUR_AT = """([x, y, aspect]) => {
  const canvas = document.getElementById("scene-canvas");
  const height = Math.min(canvas.height, canvas.width / aspect);
  const left = canvas.width / 2 + (x - 0.5) * height * aspect;
  const top = canvas.height / 2 + (y - 0.5) * height;
  return [...canvas.getContext("2d").getImageData(left, top, 1, 1).data];
}"""

expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser):
    """It fails the test if a script fails, or if it asks any other host for anything."""
    errors, hosts = [], set()
    with browser.new_page(viewport={"width": 1280, "height": 720}) as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield page
    assert (errors, hosts) == ([], {"127.0.0.1"})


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


def test_the_controls_reach_the_experiment_and_abort_asks_first(bus, monitor, page):
    with monitor() as (url, _):
        page.goto(url)
        for name in ("Pause", "Resume", "Recalibrate", "Redo trial", "Abort", "Go on with it"):
            page.get_by_role("button", name=name, exact=True).click()
        bus.send(Phase(name="paused"))
        for name in ("Resume", "Abort", "Abort the session"):
            page.get_by_role("button", name=name, exact=True).click()
        commands = [message.command for message in collect(bus.poll, 6)]
    assert sorted(commands) == ["abort", "pause", "recalibrate", "redo", "resume", "resume"]
    assert commands[-1] == "abort"


def test_an_alarm_stays_until_it_is_dismissed(bus, monitor, page):
    bus.send(Note(kind="crash", text="<b>a model died</b>", level="alarm"))
    bus.send(scene(1, bus.now(), scene={"no": "scene"}))
    with monitor() as (url, _):
        page.goto(url)
        expect(page.locator("#alarms")).to_contain_text("<b>a model died</b>")
        page.get_by_role("button", name="Dismiss").click()
        expect(page.locator("#alarms")).to_be_empty()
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


def test_a_page_follows_a_monitor_that_was_killed_and_restarted(tmp_path, page):
    with Supervisor(tmp_path / "r.sqlite", {}) as supervisor:
        page.goto(Monitor(supervisor, MonitorSettings()).url())
        supervisor.bus.send(Phase(name="break"))
        expect(page.locator("#phase")).to_have_text("break")
        os.kill(supervisor.pids()["monitor"], signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
        expect(page.locator("#link")).to_contain_text("Reconnecting")
        expect(page.locator("#link")).to_be_visible()
        supervisor.bus.send(Phase(name="fixation"))

        def back(wait_s):
            supervisor.check(wait_s)
            return [True] if page.inner_text("#phase").lower() == "fixation" else []

        collect(back, 1)
        expect(page.locator("#link")).to_be_hidden()
        expect(page.locator("#controls")).to_be_visible()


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
