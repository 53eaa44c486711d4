"""Read a `scene` message. Its task is found at once, and the slow physics runs on a thread."""

from typing import Any, NamedTuple

from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import Picture
from caromlab.envs.scene_files import FORMAT, decode_scene
from caromlab.envs.task import Episode, Task, get_task, tasks
from caromlab.streaming.messages.task import Scene


class LoadedScene(NamedTuple):
    """A scene's picture and episode, or the reason why it has none."""

    picture: Picture | None = None
    episode: Episode | None = None
    problem: str = ""


def task_named(name: str) -> Task[Any] | None:
    """Return a task, or None if it is not installed or cannot be imported."""
    try:
        return get_task(name)
    except InputError:
        return None


def task_of_message(message: Scene) -> Task[Any] | None:
    """The task that the scene claims to be of. This validates nothing, and so is quick."""
    if message.scene.get("format") != FORMAT:
        return next((task for task in tasks() if task.recognises(message.scene)), None)
    return task_named(str(message.scene.get("task")).strip().lower())


def load_scene(message: Scene) -> LoadedScene:
    """Load a scene's episode and its picture. The picture shows the ball in every condition."""
    try:
        task, scene = decode_scene(message.scene, message.name)
        condition = task.known_condition(message.condition)
        picture = task.stimulus(scene, condition)
        if picture.ball_at is None:
            picture = task.stimulus(scene)
        return LoadedScene(picture, task.episode(scene, condition))
    except Exception as error:  # A plug-in's code may fail in any way on an outside client's scene.
        return LoadedScene(problem=str(error) or type(error).__name__)
