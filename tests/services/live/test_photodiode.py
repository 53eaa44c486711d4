import re
import time

import numpy as np
import pytest

from caromlab.envs.errors import InputError
from caromlab.services.live.photodiode import PhotodiodeCheck
from caromlab.services.live.screen.display import Headless, Key
from caromlab.services.rig.file import make_rig
from tests.lsl_support import confined_pylsl
from tests.services.live.experiment.rehearsal import Rehearsal


class TypingBox(Rehearsal):
    """Types a key at each delay that `respond` gives for the patch's new state."""

    def __init__(self, respond, key="space"):
        super().__init__("plinko")
        self.respond, self.key = respond, key

    def flip(self, view):
        super().flip(view)
        if "SPACE" in view.footer:
            self.later(0, Key(self.key, True))
        else:
            for delay_s in self.respond(view.photodiode):
                self.later(delay_s, Key("5", True))

    def check(self):
        return PhotodiodeCheck(self.rig, "key", self.now, self.sleep).run(self)


def lag_ms(check):
    assert check.ok, check.detail
    return float(re.search(r"display_lag_ms = (\S+)$", check.detail)[1])


@pytest.mark.parametrize("respond", [lambda lit: [0.023] * lit, lambda lit: [0.023, 0.03]])
def test_a_box_that_types_gives_its_lag_even_if_it_bounces_and_types_at_dark_too(respond):
    box = TypingBox(respond)
    assert lag_ms(box.check()) == pytest.approx(23.5, abs=0.6)
    assert "bottom right corner" in box.views[0][1].text
    assert "display_lag_ms = 2" in box.views[-1][1].text


SCATTERED = iter(np.linspace(0.01, 0.2, 20))


@pytest.mark.parametrize(
    ("respond", "cause"),
    [
        (lambda lit: [], "nothing was seen"),
        (lambda lit: [0.01] * (not lit), "does not follow"),
        (lambda lit: np.arange(0, 0.5, 0.01), "does not follow"),
        (lambda lit: [next(SCATTERED)] if lit else [], "does not follow"),
    ],
)
def test_a_signal_that_is_not_the_flashes_gives_no_lag(respond, cause):
    check = TypingBox(respond).check()
    assert not check.ok
    assert cause in check.detail
    assert "display_lag_ms" not in check.detail


def test_escape_cancels_and_a_rig_with_no_patch_is_refused():
    with pytest.raises(InputError, match="cancelled"):
        TypingBox(lambda lit: [], key="escape").check()
    with pytest.raises(InputError, match="name the corner"):
        PhotodiodeCheck(make_rig("plinko", window={"photodiode": "none"}), "key")


class LslPhotodiode(Headless):
    """Sends markers, or else 1000 Hz of mains hum and of a voltage that falls with light."""

    LAG_S = 0.031

    def __init__(self, rig, name):
        super().__init__(rig)
        self._pylsl, self._is_analogue = confined_pylsl(), name == "analogue"
        shape = (2, 1000, "float32") if self._is_analogue else (1, 0, "string")
        self._outlet = self._pylsl.StreamOutlet(self._pylsl.StreamInfo(name, "Light", *shape, name))
        self._random, self._view = np.random.default_rng(0), None
        self._flipped = self._due = self._was_lit = False
        self._sent_s = 0.0

    def flip(self, view):
        self._catch_up()  # On a busy machine, a whole flash can pass between two polls.
        self._view, self._flipped = view, True

    def clock(self):
        """A flip happens at the moment that the check reads, however busy the machine is."""
        now_s = time.perf_counter()
        if self._flipped:
            self._flipped, self._flip_s = False, now_s
            self._due = True
        return now_s

    def inputs(self):
        if "SPACE" in self._view.footer:
            # What an outlet sends before the inlet has connected is lost.
            return [Key("space", True)] * bool(self._outlet.have_consumers())
        self._catch_up()
        return []

    def _catch_up(self):
        if self._due and "SPACE" not in self._view.footer:
            self._due = False
            self._send(self._flip_s + self._pylsl.local_clock() - time.perf_counter())

    def _send(self, flip_s):
        light_s, lit = flip_s + self.LAG_S, self._view.photodiode
        if not self._is_analogue:
            self._outlet.push_sample(["on" if lit else "off"], light_s)
            return
        times_s = np.arange(self._sent_s or flip_s, light_s + 0.05, 0.001)
        self._sent_s = times_s[-1] + 0.001
        for t in times_s:
            volts = 5 - 2 * (lit if t >= light_s else self._was_lit) + self._random.normal(0, 0.05)
            self._outlet.push_sample([9 * np.sin(100 * np.pi * t), volts], t)
        self._was_lit = lit


@pytest.mark.parametrize("name", ["analogue", "markers"])
def test_an_lsl_stream_gives_its_lag(name):
    rig = make_rig("plinko")
    diode = LslPhotodiode(rig, name)
    check = PhotodiodeCheck(rig, name, diode.clock).run(diode, flashes=2)
    assert lag_ms(check) == pytest.approx(31, abs=1.5)
