import numpy as np
import pytest

from caromlab.envs import shapes
from caromlab.envs.canvas import Canvas
from caromlab.envs.graphics import picture as palette
from caromlab.envs.task import get_task
from caromlab.services.runtime.tracking.areas import interest_areas
from caromlab.streaming.geometry import Placement


def painted(task):
    """A scene's pixels, and its areas at the same place."""
    picture = shapes.draw(task, get_task(task).generate(1, 3)[0])
    canvas = Canvas(picture, 800)
    scale_x, scale_y, left_px, top_px = canvas.view
    placement = Placement(left_px, top_px, scale_x, scale_y)
    return canvas.still, interest_areas(1, picture, placement).boxes_px


@pytest.mark.parametrize(("name", "colour"), [("red", palette.RED), ("green", palette.GREEN)])
def test_a_target_s_area_is_the_box_around_its_pixels(name, colour):
    image, boxes_px = painted("bumper")
    y, x = np.nonzero((image == colour).all(axis=2))
    assert boxes_px[name] == pytest.approx((x.min(), y.min(), x.max() + 1, y.max() + 1), abs=1)


def test_plinko_s_areas_cover_its_obstacles_and_name_its_parts():
    image, boxes_px = painted("plinko")
    numbered = [f"{kind}_{n}" for kind in ("label", "obstacle") for n in (1, 2, 3)]
    assert list(boxes_px) == ["ball", *numbered]
    solid = (image == palette.SOLID).all(axis=2)
    total = solid.sum()
    for left, top, right, bottom in map(boxes_px.get, numbered[3:]):
        solid[top:bottom, left:right] = False
    assert solid.sum() < 0.01 * total
