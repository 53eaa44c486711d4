"""Makes and plays the collision sounds and the tracker's beeps."""

from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from caromlab.envs.errors import InputError
from caromlab.services.live.screen.display import Tone

RATE_HZ = 44_100
_BUFFER = 256
_TAIL = 7
"""After this many decay times, a tone is 60 dB down."""


def _mix(tones: Sequence[Tone]) -> NDArray[np.int16]:
    """All tones in one wave, so that their spacing is exact whatever the frames do."""
    wave = np.zeros(1 + round(max(t.time_s + _TAIL * t.decay_s for t in tones) * RATE_HZ))
    for tone in tones:
        time_s = np.arange(int(_TAIL * tone.decay_s * RATE_HZ)) / RATE_HZ
        phase = 2 * np.pi * tone.pitch_hz * time_s
        # An overtone off the harmonic series makes it a knock, and not a note.
        knock = (np.sin(phase) + 0.4 * np.sin(2.76 * phase)) * np.exp(-time_s / tone.decay_s)
        start = round(tone.time_s * RATE_HZ)
        wave[start : start + len(knock)] += 0.4 * knock
    return (np.clip(wave, -1, 1) * np.iinfo(np.int16).max).astype(np.int16)


def open_device(needed: bool) -> None:
    """Open the audio device. A failure is an error only if it is `needed`, which beeps are not."""
    try:
        pygame.mixer.init(RATE_HZ, -16, 1, _BUFFER, allowedchanges=0)
    except pygame.error as error:
        if needed:
            raise InputError(f"this condition needs sound, and there is none: {error}") from None


def play(tones: Sequence[Tone]) -> None:
    if pygame.mixer.get_init():
        pygame.mixer.stop()
        pygame.mixer.Sound(buffer=_mix(tones).data).play()
