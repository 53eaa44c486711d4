"""The frames that the experiment shows and the input that it gets, as plain data."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import XY, Colour, Picture
from caromlab.services.hooks.overlay import Overlay
from caromlab.services.live.screen.form import Form
from caromlab.services.rig.settings import Rig
from caromlab.streaming.geometry import Placement

DEFAULT_REFRESH_HZ = 60.0
_FILL = 0.8
"""The share of the screen that a scene takes, which leaves room for the bars and a line of text."""


class Backdrop(NamedTuple):
    """A scene at its place on the screen."""

    picture: Picture
    placement: Placement


class Bar(NamedTuple):
    label: str
    colour: Colour
    share: float
    lit: bool = False


class Ring(NamedTuple):
    """Marks a place in the scene or on the slider."""

    at_px: XY
    colour: Colour


class Slider(NamedTuple):
    left_px: float
    right_px: float
    y_px: float
    labels: tuple[str, str]


class Frame(NamedTuple):
    """Everything on the screen for one frame."""

    text: str = ""
    """The main text. It goes mid-screen, above a scene, or below the camera's picture."""
    footer: str = ""
    backdrop: Backdrop | None = None
    ball: XY | None = None
    other_balls: tuple[XY, ...] = ()
    """In scene units."""
    overlay: Overlay = Overlay()
    """A hook's mask and marks. Its caption and response ring are already in the other fields."""
    bars: tuple[Bar, ...] = ()
    slider: Slider | None = None
    rings: tuple[Ring, ...] = ()
    form: Form | None = None
    pointer: bool = False
    """Whether the participant needs to see the mouse pointer."""
    cross: bool = False
    target_px: XY | None = None
    camera_jpeg: bytes = b""
    photodiode: bool = False
    mark: str = ""
    """A line that says what is simulated in this session."""


class Tone(NamedTuple):
    """A short sound that decays, like a knock."""

    time_s: float
    pitch_hz: float
    decay_s: float


class Key(NamedTuple):
    name: str
    down: bool


class Pointer(NamedTuple):
    x_px: float
    y_px: float


class Press(NamedTuple):
    """The left mouse button has gone down."""

    x_px: float
    y_px: float


class Drag(NamedTuple):
    """The mouse has moved while its left button is down."""

    x_px: float
    y_px: float


class Typed(NamedTuple):
    """Text from the keyboard, after dead keys and input methods have done their work."""

    text: str
    composing: bool = False
    """Whether it is an input method's draft, which the next one replaces."""


class Focus(NamedTuple):
    held: bool


class Close(NamedTuple):
    """The window's close button was clicked."""


Input = Key | Pointer | Press | Drag | Typed | Focus | Close


class Display(Protocol):
    refresh_hz: float
    synced: bool
    """Whether a flip waits for the screen's refresh. If not, a timer paces the frames."""
    queued_frames: int
    """How many frames the graphics driver would queue, if the timer did not prevent it."""

    def prepare(self, backdrop: Backdrop) -> None:
        """Do the slow part of drawing a scene, ahead of its first frame."""

    def flip(self, frame: Frame) -> None: ...

    def play(self, tones: Sequence[Tone]) -> None: ...

    def inputs(self) -> list[Input]: ...

    def close(self) -> None: ...


class Headless:
    """A display that shows nothing."""

    synced = False
    queued_frames = 0

    def __init__(self, rig: Rig) -> None:
        self.refresh_hz = rig.window.refresh_hz or DEFAULT_REFRESH_HZ

    def prepare(self, backdrop: Backdrop) -> None:
        pass

    def flip(self, frame: Frame) -> None:
        pass

    def play(self, tones: Sequence[Tone]) -> None:
        pass

    def inputs(self) -> list[Input]:
        return []

    def close(self) -> None:
        pass


def timing_fault(display: Display) -> str:
    """Explain why flip times are less exact than they could be, or return an empty text."""
    if display.synced:
        return ""
    timer = f"a timer paces them at {display.refresh_hz:g} Hz"
    if not display.queued_frames:
        return f"flips do not wait for the screen; {timer}"
    return (
        f"the graphics driver queues frames, up to {display.queued_frames}; {timer}, so a logged"
        " flip may be about a frame early. Turn off triple buffering in the driver's settings"
    )


def place(picture: Picture, rig: Rig) -> Backdrop:
    """Centre a scene on the screen, at the rig's size."""
    x0, y0, x1, y1 = picture.bounds
    screen, height_deg = rig.screen, rig.window.scene_height_deg
    largest = min(screen.width_px / (x1 - x0), screen.height_px / (y1 - y0))
    scale = _FILL * largest
    if height_deg is not None:
        top_px = float(screen.from_degrees(0.0, height_deg / 2)[1])
        scale = (screen.height_px - 2 * top_px) / (y1 - y0)
        if scale > largest:
            raise InputError(f"a scene {height_deg:g} degrees high does not fit on the screen")
    scale_y = -scale if picture.y_up else scale
    x_px, y_px = screen.centre_px
    origin = x_px - scale * (x0 + x1) / 2, y_px - scale_y * (y0 + y1) / 2
    return Backdrop(picture, Placement(*origin, scale, scale_y))
