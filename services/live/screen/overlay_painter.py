"""Paints a hook's mask and marks, for the window and for films."""

import functools
from collections.abc import Iterable, Sequence
from itertools import pairwise

import pygame

from caromlab.envs.arrays import Image
from caromlab.envs.canvas import write
from caromlab.envs.graphics.picture import COVER, XY, Colour, Label
from caromlab.envs.graphics.raster import Viewport
from caromlab.services.hooks.overlay import Overlay
from caromlab.streaming.geometry import Placement
from caromlab.streaming.messages.hook import Circle, Mark

Layer = tuple[pygame.Surface, XY]
"""A part of the scene, and the place of its top left on the screen."""


def with_overlay(image: Image, view: Viewport, overlay: Overlay, background: Colour) -> Image:
    """A picture of a scene as a hook changed it. The caption is left to the caller."""
    changed, at = image.copy(), Placement(view.left_px, view.top_px, view.scale_x, view.scale_y)
    surface = pygame.image.frombuffer(changed.data, image.shape[1::-1], "RGB")
    if overlay.mask is not None:
        scene = surface.copy()
        surface.fill(background)
        for circle in overlay.mask:
            reveal(surface, [(scene, (0, 0))], circle, at)
    for mark in overlay.marks:
        if mark.kind == "text":
            write(changed, view, Label(mark.text, *mark.points[0], mark.size, mark.colour))
        else:
            draw_mark(surface, mark, at)
    if isinstance(overlay.response, tuple):
        pygame.draw.aacircle(surface, COVER, at.to_screen(*overlay.response), len(image) / 50, 3)
    return changed


def reveal(
    surface: pygame.Surface, layers: Iterable[Layer], circle: Circle, placement: Placement
) -> pygame.Rect:
    """Paint the scene within a circle only, and give the area that has changed."""
    centre, radius = placement.to_screen(*circle[:2]), circle[2] * abs(placement.px_per_x)
    side = 2 * round(radius) + 3
    whole = pygame.Rect(centre[0] - side // 2, centre[1] - side // 2, side, side)
    area = whole.clip(surface.get_rect())
    patch = pygame.Surface(area.size, pygame.SRCALPHA)
    patch.blits([(layer, (x - area.x, y - area.y)) for layer, (x, y) in layers])
    stencil = _stencil(area.size, *_within(area, [whole.center]), round(radius))
    patch.blit(stencil, special_flags=pygame.BLEND_RGBA_MULT)
    return surface.blit(patch, area)


@functools.lru_cache(maxsize=8)
def _stencil(size: tuple[int, int], centre: XY, radius: int) -> pygame.Surface:
    """White, and opaque within a circle only."""
    stencil = pygame.Surface(size, pygame.SRCALPHA)
    stencil.fill((255, 255, 255, 0))
    pygame.draw.aacircle(stencil, "white", centre, radius)
    pygame.draw.circle(stencil, "white", centre, radius - 1)  # The first leaves some pixels at 254.
    return stencil


def draw_mark(surface: pygame.Surface, mark: Mark, placement: Placement) -> list[pygame.Rect]:
    """Paint a line, a polygon or a disc, and give the areas that have changed."""
    points = [placement.to_screen(x, y) for x, y in mark.points]
    size = mark.size * abs(placement.px_per_x)
    if mark.opacity == 1:
        return _draw(surface, mark, points, size)
    area = _around(points, size).clip(surface.get_rect())
    layer = pygame.Surface(area.size, pygame.SRCALPHA)
    _draw(layer, mark, _within(area, points), size)
    layer.set_alpha(round(255 * mark.opacity))
    return [surface.blit(layer, area)]


def _draw(surface: pygame.Surface, mark: Mark, points: list[XY], size: float) -> list[pygame.Rect]:
    if mark.kind == "disc":
        return [pygame.draw.aacircle(surface, mark.colour, points[0], size)]
    if mark.kind == "polygon" and len(points) > 2:
        return [pygame.draw.polygon(surface, mark.colour, points)]
    width = max(1, round(size))
    areas = [pygame.draw.aaline(surface, mark.colour, *ends, width) for ends in pairwise(points)]
    if width > 3:  # Round joints, or a wide line would have notches.
        areas += [pygame.draw.aacircle(surface, mark.colour, at, size / 2) for at in points]
    return areas


def _around(points: Sequence[XY], reach: float) -> pygame.Rect:
    xs, ys = zip(*points, strict=True)
    box = pygame.Rect(min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
    return box.inflate(2 * reach + 6, 2 * reach + 6)


def _within(area: pygame.Rect, points: Sequence[XY]) -> list[XY]:
    return [(x - area.x, y - area.y) for x, y in points]
