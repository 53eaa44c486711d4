"""The participant's window, in pygame-ce."""

import contextlib
import os
import sys
import time
import warnings
from collections.abc import Iterator, Sequence

# SDL reads these as pygame loads. Without the first, Windows' text scaling stretches the window.
os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")
os.environ.setdefault("SDL_VIDEO_MINIMIZE_ON_FOCUS_LOSS", "0")
os.environ.setdefault("SDL_IME_SHOW_UI", "1")
os.environ.setdefault("SDL_IME_SUPPORT_EXTENDED_TEXT", "1")
if sys.platform == "win32":
    # Direct3D 11 is the one driver whose queue SDL limits. If it fails, SDL tries the others.
    os.environ.setdefault("SDL_RENDER_DRIVER", "direct3d11")

import pygame
from pygame._sdl2.video import Renderer

from caromlab.envs.errors import InputError
from caromlab.services.live.screen import display, layout, sound
from caromlab.services.live.screen.display import Backdrop, Frame, Input, Tone
from caromlab.services.live.screen.form import Area
from caromlab.services.live.screen.painter import Painter
from caromlab.services.live.screen.refresh import Refresh, measure_refresh
from caromlab.services.rig.settings import Rig


class Window:
    """The real display.

    It draws in the rig's pixels, scaled to a desktop of the same proportions.
    """

    def __init__(self, rig: Rig, has_sound: bool) -> None:
        try:
            pygame.display.init()
            pygame.font.init()
            self._names = {at: name for name in rig.keys.used if (at := layout.place_of(name))}
            reported_hz = _refresh_hz(rig.window.display)
            vsync = rig.window.vsync and reported_hz is not None
            self._painter = Painter(_open(rig, vsync), rig.window)
            self._renderer = _renderer() if vsync else None
        except pygame.error as error:
            raise InputError(f"the window cannot be opened: {error}") from None
        self._keeps_pointer = rig.tracker.follows_mouse or not rig.window.fullscreen
        pygame.mouse.set_visible(self._keeps_pointer)
        pygame.key.stop_text_input()
        self._typing_at: Area | None = None
        self.is_real = _is_real()
        """Whether there is a screen behind it. SDL falls back to none without any warning."""
        if has_sound or rig.tracker.calibrates:
            sound.open_device(needed=has_sound)
        hz = float(rig.window.refresh_hz or reported_hz or display.DEFAULT_REFRESH_HZ)
        self.refresh_hz, self.synced, self.free_hz, self.queued_frames = (
            measure_refresh(self._flip_blank, hz, time.perf_counter, time.sleep)
            if vsync
            else Refresh(hz)
        )

    def prepare(self, backdrop: Backdrop) -> None:
        self._painter.prepare(backdrop)

    def flip(self, frame: Frame) -> None:
        if pygame.mouse.get_visible() != (visible := self._keeps_pointer or frame.pointer):
            pygame.mouse.set_visible(visible)
        self._take_typing(frame.form.typing_at if frame.form else None)
        pygame.display.update(self._painter.paint(frame))  # With a renderer, it shows them all.
        if self._renderer:
            _wait_for_gpu(self._renderer)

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
        self._renderer = None
        pygame.quit()

    def _inputs(self) -> Iterator[Input]:
        for event in pygame.event.get():
            match event.type:
                case pygame.KEYDOWN | pygame.KEYUP:
                    name = self._names.get(event.scancode) or pygame.key.name(event.key)
                    yield display.Key(name, event.type == pygame.KEYDOWN)
                case pygame.TEXTINPUT | pygame.TEXTEDITING:
                    yield display.Typed(event.text, event.type == pygame.TEXTEDITING)
                case pygame.MOUSEMOTION:
                    yield display.Pointer(*map(float, event.pos))
                    if event.buttons[0]:
                        yield display.Drag(*map(float, event.pos))
                case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                    yield display.Press(*map(float, event.pos))
                case pygame.WINDOWFOCUSGAINED | pygame.WINDOWFOCUSLOST:
                    yield display.Focus(event.type == pygame.WINDOWFOCUSGAINED)
                case pygame.WINDOWEXPOSED if not self._renderer:
                    pygame.display.flip()
                case pygame.QUIT:
                    yield display.Close()

    def _take_typing(self, at: Area | None) -> None:
        """Text input is on only while it is wanted, since an input method would swallow keys."""
        if at and at != self._typing_at:
            pygame.key.set_text_input_rect(pygame.Rect(at))
        if bool(at) != bool(self._typing_at):
            (pygame.key.start_text_input if at else pygame.key.stop_text_input)()
        self._typing_at = at

    def _flip_blank(self) -> None:
        pygame.event.pump()
        self.flip(Frame())


def _is_release(event: Input) -> bool:
    return isinstance(event, display.Key) and not event.down


def _renderer() -> Renderer:
    """Return the renderer that `set_mode` has made."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return Renderer.from_window(pygame.Window.from_display_module())


def _wait_for_gpu(renderer: Renderer) -> None:
    """pygame's flip only queues a frame. Wait until it has been taken for display.

    With two buffers, the GPU can draw into the next only once this one is on the screen, and
    reading a pixel waits for that drawing. The next flip clears the pixel.
    """
    pixel = pygame.Rect(renderer.get_viewport().center, (1, 1))
    with contextlib.suppress(RuntimeError):  # A hidden window may have no buffer.
        renderer.fill_rect(pixel)
        renderer.to_surface(pygame.Surface(pixel.size, depth=32), pixel)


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
