"""A hook's mask and marks as pixels, and the painting of only what has changed."""

import numpy as np
import pygame
import pytest

from caromlab.envs.bumper.task import TASK
from caromlab.envs.canvas import Canvas
from caromlab.envs.graphics.picture import BACKGROUND, INK, RED
from caromlab.envs.graphics.raster import Viewport
from caromlab.services.hooks.frame import HookFrame
from caromlab.services.hooks.overlay import Overlay
from caromlab.services.live.screen.display import Bar, Frame, Ring, Slider, place
from caromlab.services.live.screen.overlay_painter import with_overlay
from caromlab.services.live.screen.painter import Painter
from caromlab.services.rig.file import make_rig
from tests.services.live_support import short_table

SIZE = {"width_px": 400, "height_px": 250, "width_cm": 32, "height_cm": 20}
RIG = make_rig("bumper", screen=SIZE, window={"photodiode": "none"})
BACKDROP = place(TASK.draw(short_table("t")), RIG)


@pytest.fixture
def new_painter(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.set_mode((1, 1))

    def make():
        surface = pygame.Surface((400, 250))
        painter = Painter(surface, RIG.window)
        return lambda frame: (painter.paint(frame), pygame.surfarray.array3d(surface))

    yield make
    pygame.display.quit()


def random_frame(random):
    hook = HookFrame(response_type=TASK.response, placement=BACKDROP.placement)
    places = random.uniform(-200, 1200, (8, 2))
    for act in (
        lambda: hook.mask((*places[0], 150), (*places[1], random.uniform(0, 400))),
        lambda: hook.line(places[:3], RED, random.choice([0, 30]), random.choice([1, 0.5])),
        lambda: hook.polygon(places[3:6], opacity=random.choice([1, 0.3])),
        lambda: hook.disc(*places[6], 40),
        lambda: hook.text("hello", *places[7]),
    ):
        if random.random() < 0.7:
            act()
    return Frame(
        footer=str(random.integers(1000)),
        backdrop=BACKDROP,
        ball=tuple(places[2]),
        overlay=hook.overlay,
        bars=(Bar("Z", RED, random.random(), random.random() < 0.5),),
        slider=Slider(100, 300, 240, ("a", "b")),
        rings=(Ring(tuple(places[0] / 3), INK),),
        photodiode=True,
    )


def test_painting_only_the_changes_gives_the_same_screen_as_painting_it_all(new_painter):
    random, paint, whole = np.random.default_rng(0), new_painter(), new_painter()
    screen, partial = np.zeros((400, 250, 3), np.uint8), 0
    for _ in range(40):
        frame = random_frame(random)
        areas, pixels = paint(frame)
        for area in (area.clip(0, 0, 400, 250) for area in areas):
            part = np.s_[area.left : area.right, area.top : area.bottom]
            screen[part] = pixels[part]
        partial += len(areas) > 1
        assert np.array_equal(screen, whole(frame._replace(photodiode=False))[1])
    assert partial > 12


def test_a_mask_shows_the_scene_within_its_circles_and_nothing_else_also_in_a_film(new_painter):
    paint, at = new_painter(), BACKDROP.placement
    frame = Frame(backdrop=BACKDROP, ball=(700, 300), photodiode=True)
    overlay = Overlay([(780, 300, 80), (850, 340, 70), (-40, 60, 120)])
    plain, masked = paint(frame)[1], paint(frame._replace(overlay=overlay))[1]
    view = Viewport(at.px_per_x, at.px_per_y, at.x0_px, at.y0_px)
    image = Canvas(BACKDROP.picture, 400, 250, view=view).frame(frame.ball)
    filmed = with_overlay(image, view, overlay, BACKGROUND).swapaxes(0, 1)
    x, y = at.to_scene(*np.indices((400, 250)) + 0.5)
    beyond = np.min([np.hypot(x - a, y - b) - r for a, b, r in overlay.mask], axis=0) * at.px_per_x
    for pixels in masked, filmed:
        assert (pixels[beyond > 2] == BACKGROUND).all()
        assert np.abs(pixels.astype(int) - plain)[beyond < -2].max() <= 1
