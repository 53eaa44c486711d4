"""The participant's window, in pygame-ce."""

import os
import statistics
import time
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise

# Read as pygame loads. Without the second, Windows would stretch the window by its text scaling.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
os.environ.setdefault("SDL_VIDEO_MINIMIZE_ON_FOCUS_LOSS", "0")

import pygame

from caromlab.envs.errors import InputError
from caromlab.services.live.screen import display, sound
from caromlab.services.live.screen.display import Backdrop, Frame, Input, Tone
from caromlab.services.live.screen.painter import Painter
from caromlab.services.rig.settings import Rig

_TESTS, _TEST_FLIPS = 3, 20


class Window:
    """Draws in the rig's pixels. A desktop with more or fewer, in proportion, is scaled to."""

    def __init__(self, rig: Rig, has_sound: bool) -> None:
        try:
            pygame.display.init()
            pygame.font.init()
            self._names = {_key_code(name): name for name in rig.keys.used}
            reported_hz = _refresh_hz(rig.window.display)
            vsync = rig.window.vsync and reported_hz is not None
            self._painter = Painter(_open(rig, vsync), rig.window)
        except pygame.error as error:
            raise InputError(f"the window cannot be opened: {error}") from None
        self._keeps_pointer = rig.tracker.follows_mouse or not rig.window.fullscreen
        pygame.mouse.set_visible(self._keeps_pointer)
        pygame.key.stop_text_input()
        self.is_real = _is_real()
        """Whether there is a screen behind it. SDL falls back to none without a word."""
        if has_sound or rig.tracker.calibrates:
            sound.open_device(needed=has_sound)
        self.refresh_hz = float(rig.window.refresh_hz or reported_hz or display.DEFAULT_REFRESH_HZ)
        self.synced, self.free_hz = False, 0.0
        """The second is how fast flips follow each other when only vsync holds them back."""
        for _ in range(_TESTS if vsync else 0):  # The first flips of a new window are erratic.
            self.free_hz = self._measure_hz()
            if abs(self.free_hz / self.refresh_hz - 1) < 0.03:
                self.synced = True
                break

    def prepare(self, backdrop: Backdrop) -> None:
        self._painter.prepare(backdrop)

    def flip(self, frame: Frame) -> None:
        if pygame.mouse.get_visible() != (visible := self._keeps_pointer or frame.pointer):
            pygame.mouse.set_visible(visible)
        self._painter.paint(frame)
        pygame.display.flip()

    def play(self, tones: Sequence[Tone]) -> None:
        sound.play(tones)

    def inputs(self) -> list[Input]:
        inputs: list[Input] = []
        for event in self._inputs():
            # SDL makes up a release for each held key just before it says that the focus is lost.
            while event == display.Focus(False) and inputs and _is_release(inputs[-1]):
                inputs.pop()
            inputs.append(event)
        return inputs

    def close(self) -> None:
        pygame.quit()

    def _inputs(self) -> Iterator[Input]:
        for event in pygame.event.get():
            match event.type:
                case pygame.KEYDOWN | pygame.KEYUP:
                    name = self._names.get(event.key) or pygame.key.name(event.key)
                    yield display.Key(name, event.type == pygame.KEYDOWN)
                case pygame.MOUSEMOTION:
                    yield display.Pointer(*map(float, event.pos))
                    if event.buttons[0]:
                        yield display.Drag(*map(float, event.pos))
                case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                    yield display.Press(*map(float, event.pos))
                case pygame.WINDOWFOCUSGAINED | pygame.WINDOWFOCUSLOST:
                    yield display.Focus(event.type == pygame.WINDOWFOCUSGAINED)
                case pygame.QUIT:
                    yield display.Close()

    def _measure_hz(self) -> float:
        times = []
        for _ in range(_TEST_FLIPS):
            self.flip(Frame())
            pygame.event.pump()
            times.append(time.perf_counter())
        return 1 / statistics.median(later - earlier for earlier, later in pairwise(times))


def _is_release(event: Input) -> bool:
    return isinstance(event, display.Key) and not event.down


def _key_code(name: str) -> int:
    try:
        return pygame.key.key_code(name)
    except ValueError:
        raise InputError(
            f"[keys]: there is no key {name!r}; names are like z, 1, [1], left, space and return"
        ) from None


def _refresh_hz(index: int) -> int | None:
    """The rate that the system gives, or 0. None for a screen that has no refresh at all."""
    rates = pygame.display.get_desktop_refresh_rates()
    if index >= len(rates):
        raise InputError(f"window.display is {index}, but the last screen is {len(rates) - 1}")
    if pygame.display.get_driver() == "x11" and not rates[index]:
        # A virtual X server, whose emulated OpenGL takes ten times as long as plain drawing.
        os.environ.update(SDL_FRAMEBUFFER_ACCELERATION="0", SDL_RENDER_DRIVER="software")
        warnings.filterwarnings("ignore", "no fast renderer")
        return None
    return rates[index] if _is_real() else None


def _is_real() -> bool:
    return pygame.display.get_driver() not in ("offscreen", "dummy")


def _open(rig: Rig, vsync: bool) -> pygame.Surface:
    settings, (width, height) = rig.window, rig.screen.size_px
    desktop = pygame.display.get_desktop_sizes()[settings.display]
    if (
        settings.fullscreen
        and _is_real()
        and abs(desktop[0] * height / (desktop[1] * width) - 1) > 0.005
    ):
        raise InputError(
            f"[screen] says {width} x {height} pixels, but the screen has {desktop[0]} x "
            f"{desktop[1]}, so every position would be wrong"
        )
    flags = pygame.FULLSCREEN * settings.fullscreen
    stretched = settings.fullscreen and desktop != (width, height)
    flags |= pygame.SCALED * (vsync or stretched)
    pygame.display.set_caption("caromlab")
    if stretched:  # With no window manager to enlarge it, the window keeps its first size.
        pygame.display.set_mode(desktop, flags, 0, settings.display, vsync)
    return pygame.display.set_mode((width, height), flags, 0, settings.display, vsync)
