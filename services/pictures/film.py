"""Film an agent. Each frame has the scene, and below it the agent's belief and action."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from caromlab.agents.agent import Agent, Decision, run_episode
from caromlab.envs.arrays import Image
from caromlab.envs.canvas import Canvas
from caromlab.envs.graphics.picture import COVER, INK, SURFACE, Label, Picture, Shape
from caromlab.envs.shapes import polygon
from caromlab.envs.task import Task
from caromlab.services.live.presentation import FPS, Shot, get_presentation

_PANEL_WIDTH, _PANEL_HEIGHT, _CAPTION_HEIGHT = 100, 15, 6
_LONGEST_CAPTION = 70


def film(
    task: Task[Any],
    scenes: Sequence[Any],
    agent: Agent | None,
    title: str = "",
    seed: int = 0,
    width_px: int = 640,
) -> Iterator[tuple[Image, int]]:
    """Yield the images of a film, each with the number of frames that it lasts."""
    presentation, options = get_presentation(task.name), task.response.describe().get("options", [])
    height_px = min(task.draw(scenes[0]).height_px(width_px), 2 * width_px)
    for scene in scenes:
        decisions: list[Decision] = []
        if agent is not None:
            decisions = run_episode(agent, task.episode(scene).observations, seed)
        shots, bars = presentation.shots(scene, decisions), options if decisions else []
        for picture, alike in itertools.groupby(shots, lambda shot: shot.picture):
            canvas = Canvas(picture, width_px, height_px)
            for shot in alike:
                caption = "  |  ".join(part for part in (scene.name, title, shot.status) if part)
                image = np.vstack([canvas.frame(shot.ball), panel(shot, caption, bars, width_px)])
                yield image, round(shot.seconds * FPS)


def panel(shot: Shot, caption: str, bars: list[dict[str, Any]], width_px: int) -> Image:
    """Draw the strip below a scene, with a caption and a bar for each option in `bars`."""
    return _painted(_panel(shot, caption[-_LONGEST_CAPTION:], bars), width_px)


@functools.lru_cache(maxsize=16)
def _painted(picture: Picture, width_px: int) -> Image:
    """Text is slow to draw, and a panel stays the same for many frames."""
    return Canvas(picture, width_px).still


def _panel(shot: Shot, caption: str, bars: list[dict[str, Any]]) -> Picture:
    """A bar for the belief in each option. The one that was taken has a dark rim."""
    shapes: list[Shape] = []
    labels = [Label(caption, _PANEL_WIDTH / 2, 2.4, 2.7)]
    scale = 3 / max(3, len(bars))
    for action, option in enumerate(bars):
        name, (red, green, blue) = option["label"], option["colour"] or COVER
        middle, y = _PANEL_WIDTH * (action + 1 / 2) / len(bars), 7.6
        start, length = middle - 12 * scale, 24 * scale
        track = [(start, y), (start + length, y)]
        chosen = action == shot.action
        shapes += [polygon(track, INK if chosen else COVER, 1.7 if chosen else 1.35)]
        shapes += [polygon(track, SURFACE, 1.2)]
        share = float(chosen if shot.belief is None else shot.belief[action])
        if round(share, 2):
            shapes += [polygon([(start, y), (start + share * length, y)], (red, green, blue), 1.2)]
        name += f"   {share:.0%}" * (shot.belief is not None)
        labels.append(Label(name, middle, 11.8, 2.5 * min(1, 2 * scale)))
    return Picture(
        bounds=(0, 0, _PANEL_WIDTH, _PANEL_HEIGHT if bars else _CAPTION_HEIGHT),
        y_up=False,
        below=tuple(shapes),
        labels=tuple(labels),
        ball=(),
        ball_radius=0,
        ball_at=None,
    )
