"""Interest areas for a tracker's own file, from the picture of any task's scene."""

from collections import Counter
from collections.abc import Iterable, Iterator

from caromlab.envs.graphics.picture import COVER, GREEN, RED, SOLID, XY, Picture
from caromlab.streaming.geometry import Placement
from caromlab.streaming.messages.gaze import InterestAreas

_TARGETS = {RED: "red", GREEN: "green"}
_NUMBERED = {SOLID: "obstacle", COVER: "cover"}


def interest_areas(trial: int, picture: Picture, placement: Placement) -> InterestAreas:
    """Colours are named as they are shown."""
    boxes_px = {
        name: _box_px(points, radius, placement) for name, points, radius in _parts(picture)
    }
    return InterestAreas(trial=trial, boxes_px=boxes_px)


def _parts(picture: Picture) -> Iterator[tuple[str, Iterable[XY], float]]:
    if picture.ball_at:
        yield "ball", [picture.ball_at], picture.ball_radius
    for label in picture.labels:
        yield f"label_{label.text}", [(label.x, label.y)], label.size
    counts: Counter[str] = Counter()
    for shape in (*picture.below, *picture.above):
        if shape.colour in _TARGETS and len(shape.points) > 2:  # A disc is a target's mark.
            yield _TARGETS[shape.colour], shape.points, shape.radius
        elif kind := _NUMBERED.get(shape.colour):
            counts[kind] += 1
            yield f"{kind}_{counts[kind]}", shape.points, shape.radius


def _box_px(points: Iterable[XY], radius: float, placement: Placement) -> tuple[int, int, int, int]:
    corners = [placement.to_screen(x + r, y + r) for x, y in points for r in (-radius, radius)]
    x_px, y_px = zip(*corners, strict=True)
    return round(min(x_px)), round(min(y_px)), round(max(x_px)), round(max(y_px))
