import time

import numpy as np
import pygame
import pytest

from caromlab.envs.errors import InputError
from caromlab.services.live.screen.display import Tone
from caromlab.services.live.screen.sound import RATE_HZ, open_device, play


@pytest.fixture(autouse=True)
def _fresh_mixer():
    pygame.mixer.quit()
    yield
    pygame.mixer.quit()


def test_the_device_gets_each_knock_at_its_time(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", str(tmp_path / "heard.raw"))
    open_device(needed=True)
    play([Tone(0, 1200, 0.005), Tone(0.1, 620, 0.005), Tone(0.2337, 170, 0.005)])
    while pygame.mixer.get_busy():
        time.sleep(0.01)
    pygame.mixer.quit()
    loud = np.flatnonzero(np.abs(np.fromfile(tmp_path / "heard.raw", np.int16)) > 500)
    starts = loud[np.r_[True, np.diff(loud) > 0.02 * RATE_HZ]]
    assert (starts - starts[0]) / RATE_HZ == pytest.approx([0, 0.1, 0.2337], abs=1e-4)


def test_with_no_audio_device_a_sound_condition_is_refused_and_a_beep_is_not(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "none-such")
    open_device(needed=False)
    play([Tone(0, 880, 0.01)])
    with pytest.raises(InputError, match="needs sound"):
        open_device(needed=True)
