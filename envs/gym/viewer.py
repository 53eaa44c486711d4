"""Render an environment as an image, or in a window that opens with the first frame."""

from typing import Any

from caromlab.envs.arrays import Image
from caromlab.envs.canvas import Canvas
from caromlab.envs.errors import check_known
from caromlab.envs.gym.game import Game


def check_render_mode(mode: str | None, metadata: dict[str, Any]) -> str | None:
    return None if mode is None else check_known("render mode", mode, metadata["render_modes"])


class Viewer:
    """Keeps the last still picture, and the window. A copy starts with neither."""

    def __init__(self) -> None:
        self._canvas: Canvas | None = None
        self._window: Any = None
        self._clock: Any = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Viewer, ()

    def frame(self, game: Game, place: int) -> Image:
        picture, ball = game.show(place)
        if self._canvas is None or self._canvas.picture != picture:
            self._canvas = Canvas(picture, *game.frame_px)
        return self._canvas.frame(ball)

    def display(self, frame: Image, title: str, fps: float) -> None:
        """Show a frame, no sooner than the frame rate allows."""
        import pygame

        size = frame.shape[1], frame.shape[0]
        if self._window is None:
            pygame.display.init()
            self._window, self._clock = pygame.Window(title, size), pygame.time.Clock()
        pygame.event.pump()
        self._window.get_surface().blit(pygame.image.frombuffer(frame.tobytes(), size, "RGB"))
        self._clock.tick(fps)
        self._window.flip()

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
