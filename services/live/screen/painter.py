"""Paints a frame onto a pygame surface."""

import io

import pygame

from caromlab.envs.arrays import Image
from caromlab.envs.canvas import Canvas
from caromlab.envs.graphics import raster
from caromlab.envs.graphics.picture import BACKGROUND, COVER, INK, SURFACE, XY, Colour
from caromlab.services.hooks.overlay import Overlay
from caromlab.services.live.screen.display import Backdrop, Bar, Frame, Slider
from caromlab.services.live.screen.form import (
    BAR_LABEL,
    BELOW_CAMERA,
    BELOW_TARGET,
    CAPTION,
    FOOTER,
    MARK,
    PAGE,
    SLIDER_LABEL,
    Form,
    FormLabel,
    TextSpace,
)
from caromlab.services.live.screen.overlay_painter import Layer, draw_mark, reveal
from caromlab.services.live.screen.typeset import Typesetter
from caromlab.services.rig.settings import WindowSettings

_MARK: Colour = (176, 96, 0)
_MOST_AREAS = 100
"""Beyond this many changed areas, it is quicker to paint the whole screen."""
_KEPT = 2
"""A trial shows at most two pictures: the stimulus, and one before or after it."""


class Painter:
    """Paints frames. Sizes are in hundredths of the screen's height, of which a scene takes 80."""

    def __init__(self, surface: pygame.Surface, settings: WindowSettings) -> None:
        self._surface, self._settings = surface, settings
        self._area = surface.get_rect()
        self._unit = self._area.height / 100
        self._scenes: list[tuple[Backdrop, Canvas, pygame.Surface]] = []
        self._type = Typesetter(settings.font, self._area.size)
        self._base: tuple[Backdrop, bool] | None = None
        """In a trial, the scene that the surface holds, and whether it is masked."""
        self._painted: list[pygame.Rect] = []
        """What the last frame painted over that."""

    def prepare(self, backdrop: Backdrop) -> tuple[Canvas, pygame.Surface]:
        for known, canvas, still in self._scenes:
            if known is backdrop:
                return canvas, still
        at = backdrop.placement
        view = raster.Viewport(at.px_per_x, at.px_per_y, at.x0_px, at.y0_px)
        canvas = Canvas(backdrop.picture, *self._area.size, view=view)
        still = _as_surface(canvas.still).convert(self._surface)
        self._scenes = [*self._scenes, (backdrop, canvas, still)][-_KEPT:]
        return canvas, still

    def paint(self, frame: Frame) -> list[pygame.Rect]:
        """Paint a frame, and return the areas that changed.

        Within a trial, only those are repainted.
        """
        middle_x, middle_y = self._area.center
        stale = self._stale(frame)
        if frame.backdrop:
            self._scene(frame.backdrop, [frame.ball, *frame.other_balls], frame.overlay, stale)
            self._write(frame.text, CAPTION, center=(middle_x, 6 * self._unit))
        elif frame.camera_jpeg:
            self._camera(frame.camera_jpeg)
            self._write(frame.text, BELOW_CAMERA, center=(middle_x, 82 * self._unit))
        else:
            self._surface.fill(BACKGROUND)
            text_y = 80 * self._unit if frame.target_px else middle_y
            self._write(
                frame.text, BELOW_TARGET if frame.target_px else PAGE, center=(middle_x, text_y)
            )
        room = min(46 * self._unit, self._area.width / max(len(frame.bars), 1))
        for index, bar in enumerate(frame.bars):
            self._bar(bar, middle_x + (index - len(frame.bars) / 2) * room, room / 46)
        if frame.form:
            self._form(frame.form)
        if frame.slider:
            self._slider(frame.slider)
        for at_px, colour in frame.rings:
            radius, width = 1.6 * self._unit, max(2, round(0.5 * self._unit))
            self._painted.append(pygame.draw.aacircle(self._surface, colour, at_px, radius, width))
        if frame.cross:
            self._cross()
        if frame.target_px:
            pygame.draw.aacircle(self._surface, INK, frame.target_px, 1.3 * self._unit)
            pygame.draw.aacircle(self._surface, SURFACE, frame.target_px, 0.35 * self._unit)
        footer_y = (97.5 if frame.bars or frame.slider else 94.5) * self._unit
        self._write(frame.footer, FOOTER, center=(middle_x, footer_y))
        self._write(frame.mark, MARK, _MARK, center=(middle_x, 1.5 * self._unit))
        self._photodiode(frame.photodiode)
        return [self._area] if self._area in stale else [*stale, *self._painted]

    def _stale(self, frame: Frame) -> list[pygame.Rect]:
        """List the areas to clear of the last frame. Outside a trial, that is the whole screen."""
        in_trial = frame.backdrop if frame.photodiode and not frame.cross else None
        last, painted, self._painted = self._base, self._painted, []
        self._base = (in_trial, frame.overlay.mask is not None) if in_trial else None
        same = last and self._base and last[0] is self._base[0] and last[1] == self._base[1]
        return painted if same and len(painted) < _MOST_AREAS else [self._area]

    def _scene(
        self, backdrop: Backdrop, balls: list[XY | None], overlay: Overlay, stale: list[pygame.Rect]
    ) -> None:
        (canvas, still), surface, at = self.prepare(backdrop), self._surface, backdrop.placement
        layers: list[Layer] = [(still, (0, 0))]
        for left, top, patch in canvas.patches(*balls):
            layers += [(_as_surface(patch), (left, top))] if patch.size else []
        if overlay.mask is None:
            surface.blits([(still, area, area) for area in stale])
            self._painted += [surface.blit(*layer) for layer in layers[1:]]
        else:
            for area in stale:
                surface.fill(backdrop.picture.background, area)
            self._painted += [reveal(surface, layers, circle, at) for circle in overlay.mask]
        for mark in overlay.marks:
            if mark.kind == "text":
                room = PAGE._replace(size=round(mark.size * abs(at.px_per_x)) / self._unit)
                self._write(mark.text, room, mark.colour, center=at.to_screen(*mark.points[0]))
            else:
                self._painted += draw_mark(surface, mark, at)

    def _camera(self, jpeg: bytes) -> None:
        self._surface.fill(BACKGROUND)
        picture = pygame.image.load(io.BytesIO(jpeg))
        frame = pygame.Rect(0, 5 * self._unit, self._area.width, 60 * self._unit)
        fitted = picture.get_rect().fit(frame)
        self._surface.blit(pygame.transform.scale(picture, fitted.size), fitted)

    def _bar(self, bar: Bar, left: float, scale: float) -> None:
        unit = self._unit
        track = pygame.Rect(left + 8 * scale, 91.4 * unit, 32 * scale, 3 * unit)
        self._write(bar.label, BAR_LABEL, midright=(track.left - unit, track.centery))
        self._painted.append(self._surface.fill(SURFACE, track))
        self._surface.fill(bar.colour, (*track.topleft, track.width * bar.share, track.height))
        edge_px = max(1, round((0.6 if bar.lit else 0.2) * unit))
        pygame.draw.rect(self._surface, bar.colour, track, edge_px)

    def _slider(self, slider: Slider) -> None:
        (left, right, y, labels), unit = slider, self._unit
        self._surface.fill(COVER, (left, y - 0.3 * unit, right - left, 0.6 * unit))
        for x in left, right:
            self._surface.fill(INK, (x - 0.2 * unit, y - 1.2 * unit, 0.4 * unit, 2.4 * unit))
        self._write(labels[0], SLIDER_LABEL, midright=(left - 2.5 * unit, y))
        self._write(labels[1], SLIDER_LABEL, midleft=(right + 2.5 * unit, y))

    def _cross(self) -> None:
        long, thin = 2 * round(1.6 * self._unit), 2 * round(0.2 * self._unit + 0.5)
        for size in (long, thin), (thin, long):
            self._surface.fill(INK, pygame.Rect((0, 0), size).move_to(center=self._area.center))

    def _photodiode(self, lit: bool) -> None:
        if self._settings.photodiode != "none":
            corner, side = self._settings.photodiode.replace("-", ""), self._settings.photodiode_px
            patch = pygame.Rect(0, 0, side, side).move_to(**{corner: getattr(self._area, corner)})
            self._surface.fill("white" if lit else "black", patch)

    def _form(self, form: Form) -> None:
        radius, edge_px = round(0.8 * self._unit), max(1, round(0.2 * self._unit))
        for area, fill, edge in form.boxes:
            pygame.draw.rect(self._surface, fill, area, 0, radius)
            pygame.draw.rect(self._surface, edge, area, edge_px, radius)
        for label in form.labels:
            self._put(label, center=label.area.centre)

    def _write(self, text: str, room: TextSpace, colour: Colour = INK, **at: XY) -> None:
        self._put(self._type.label(text, room)._replace(colour=colour), **at)

    def _put(self, label: FormLabel, **at: XY) -> None:
        if label.text:
            words = self._type.draw(label)
            self._painted.append(self._surface.blit(words, words.get_rect(**at)))


def _as_surface(image: Image) -> pygame.Surface:
    return pygame.image.frombuffer(image.data, image.shape[1::-1], "RGB")
