"""A recording on the monitor's page."""

import contextlib
import json
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from caromlab.services.records.player import PLAYED, Player
from caromlab.services.records.review import Review
from caromlab.services.records.timeline import Timeline
from caromlab.services.rig.settings import MonitorSettings
from caromlab.services.runtime.monitor.access import Access
from caromlab.services.runtime.monitor.server import serve_page
from caromlab.streaming.bus import Bus
from caromlab.streaming.hub import running_hub
from caromlab.streaming.messages.gaze import Gaze
from caromlab.streaming.messages.hook import HookStep, Mark
from caromlab.streaming.messages.system import Note
from caromlab.streaming.messages.task import Path, Phase, Scene, Session, Thought, Trial
from tests.recordings import record, session, trial
from tests.support import collect

HAS_COLOUR = """(canvas, colour) => new Uint32Array(canvas.getContext("2d")
    .getImageData(0, 0, canvas.width, canvas.height).data.buffer).includes(colour)"""
WHITE, MAGENTA = 0xFFFFFFFF, 0xFFFF26FF
MARK = Note(t=0, kind="replay", text="Replay of p1.sqlite")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """In trial 2, from 3 s: `good` turns to red at 3.2 s, and the key goes down at 3.35 s."""
    more = [
        Thought(t=t, model="good", trial=2, simulations=n, paths=[Path("red", [0, 9], [0, 9])])
        for t, n in ((3.1, 10), (3.3, 20))
    ]
    more += [Note(t=2.5, kind="crash", text="gaze stopped", level="alarm", data={"worker": "gaze"})]
    spot = Mark("disc", [(500, 300)], (255, 0, 255), 60)
    more += [
        HookStep(t=3.05, trial=2, name="spot", mask=[], marks=[spot], values={"<b>n": 1}),
        HookStep(t=3.3, trial=2, name="spot", mask=[(9, 9, 99)], kept=1, values={"<b>n": 2}),
        Phase(t=3.34, name="question", text="How <i>sure</i>?"),
    ]
    messages = sorted([*session(), *more], key=lambda message: message.t)
    return record(tmp_path_factory.mktemp("review") / "p1.sqlite", messages)


@contextlib.contextmanager
def reviewing(path, address, start_t):
    with Timeline(path, PLAYED) as timeline, Bus(address, "replay") as bus:
        player = Player(timeline, bus, start_t)
        yield player, Review(timeline, player, MARK, waits=True)


def test_a_replay_waits_for_its_page_which_then_goes_to_any_moment(recorded, bus, page):
    access, ports, stop = Access(MonitorSettings(), True), queue.Queue(), threading.Event()

    def scrub(to_s):
        page.locator("#scrub").fill(str(to_s))
        expect(page.locator("#place")).to_contain_text(f"0:0{to_s:.2f}")

    with reviewing(recorded, bus.address, 4.8) as (player, review), ThreadPoolExecutor(1) as pool:
        review.follow(watched=False)
        assert (player.playing, player.t) == (False, 4.8)
        review.command(b'{"speed": 0.1}')
        pool.submit(serve_page, review, access, ports.put, lambda: not stop.is_set())
        try:
            page.goto(access.url(ports.get(timeout=60)))
            page.get_by_role("button", name="Pause").click()
            expect(page.locator("#play")).to_have_text("Play")
            expect(page.locator("#trial")).to_have_text("2")
            expect(page.locator("#trials option")).to_have_count(6)
            expect(page.locator("#trials option").nth(3)).to_contain_text("not counted")

            good = page.locator(".model", has_text="good")
            scrub(3.36)
            expect(good.locator(".bars b")).to_have_text(["10%", "80%", "10%"])
            expect(good.locator(".effort")).to_contain_text("20 simulations")
            expect(page.locator("kbd.down")).to_have_text("z · red")
            assert page.locator("#scene-canvas").evaluate(HAS_COLOUR, WHITE)  # The gaze.
            expect(page.locator("#hook")).to_have_text("spot: <b>n = 2")
            expect(page.locator("#question")).to_have_text("How <i>sure</i>?")
            assert page.locator("#scene-canvas").evaluate(HAS_COLOUR, MAGENTA)
            page.get_by_role("button", name="Step back").click()
            expect(page.locator("kbd.down")).to_have_count(0)
            page.get_by_role("button", name="Step forward").click()
            expect(page.locator("kbd.down")).to_have_count(1)
            scrub(3.15)
            expect(good.locator(".bars b")).to_have_text(["10%", "10%", "80%"])
            expect(good.locator(".effort")).to_contain_text("10 simulations")
            expect(page.locator("#hook")).to_have_text("spot: <b>n = 1")
            expect(page.locator("#question")).to_be_hidden()
            expect(page.locator("#log .alarm")).to_contain_text("gaze stopped")
            expect(page.locator("#notices p:visible, .frozen, .stale")).to_have_count(0)

            page.locator("#trials").select_option(index=5)
            page.locator("#speed").select_option("4")
            expect(page.locator("#trial")).to_have_text("6")
            page.get_by_role("button", name="Play").click()
            expect(page.locator("#place")).to_contain_text("0:12.30")
            expect(page.locator("#play")).to_have_text("Play")
        finally:
            stop.set()


def test_a_client_is_told_of_the_trial_that_a_jump_lands_in(recorded, bus):
    with (
        Bus(bus.address, "client", [Session, Scene, Trial]) as client,
        reviewing(recorded, bus.address, 9.0) as (player, review),
    ):
        review.command(b'{"to_s": 3.9, "playing": true}')
        heard = collect(lambda wait_s: player.advance() or client.poll(wait_s), 4)[:4]
    assert [type(message) for message in heard] == [Session, Scene, Trial, Trial]
    assert (heard[1].trial, heard[3].t - heard[2].t) == (2, pytest.approx(1.05))


def test_a_jump_decodes_only_the_gaze_near_it_and_the_chart_ends_whole(recorded, bus, monkeypatch):
    with reviewing(recorded, bus.address, 0.0) as (_, review):
        read_t, array = [], Gaze.array
        monkeypatch.setattr(Gaze, "array", lambda gaze: read_t.append(gaze.t) or array(gaze))
        review.command(b'{"to_s": 9.5}')
        collect(lambda _: json.loads(review.parts()["results"])[2:], 1)
        assert 6.9 < min(read_t) < max(read_t) <= 9.5
        assert json.loads(review.parts()["live"])["trail"][-1][1:] == [300, 450]
        with pytest.raises(ValueError, match="speed"):
            review.command(b'{"speed": 0}')


def test_the_list_of_trials_gives_a_renumbered_trial_the_number_of_the_export(tmp_path, bus):
    path = record(tmp_path / "p.sqlite", [*trial(1, 1.0), *trial(2, 3.0), *trial(1, 5.0)])
    with reviewing(path, bus.address, 0.0) as (_, review):
        names = [name for _, name in json.loads(review.parts()["trials"])]
    assert [name.partition(" [")[2] for name in names] == ["", "", "--trial 3]"]


def test_play_time_leaves_out_the_break_before_a_resumed_run(tmp_path):
    note = Note(kind="marker", text="")
    path = record(tmp_path / "r.sqlite", [replace(note, t=t) for t in (-9.0, -7.0)])
    with running_hub(path, resume=True) as address, Bus(address) as bus:
        for t in (30.0, 31.0):
            bus.send(replace(note, t=t))
    with Timeline(path, PLAYED) as timeline:
        assert [timeline.play_s(t) for t in (-8, -7, 30, 31)] == [1, 2, 2, 3]
        assert [timeline.session_t(s) for s in (-1, 1, 2.5, 99)] == [-9, -8, 30.5, 31]
