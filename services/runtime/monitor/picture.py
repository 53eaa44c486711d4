"""A scene as the page draws it."""

from typing import Any

from caromlab.envs import shapes
from caromlab.envs.errors import InputError
from caromlab.envs.graphics import picture as palette
from caromlab.envs.scene_files import decode_scene
from caromlab.envs.task import get_task, task_names
from caromlab.streaming.messages.task import Scene

_COLOURS = {
    "red": palette.RED,
    "green": palette.GREEN,
    **dict(zip("123", palette.HOLE_COLOURS, strict=True)),
}


def load_tasks() -> None:
    """Import the tasks ahead of the first scene, which would otherwise show late."""
    for name in task_names():
        get_task(name)


def describe_scene(message: Scene) -> dict[str, Any]:
    """Its shapes and its task's actions, or why it cannot be drawn."""
    try:
        task, scene = decode_scene(message.scene, message.name)
    except InputError as error:
        return {"problem": str(error)}
    actions = [{"name": name, "colour": _COLOURS.get(name)} for name in task.response.outcomes]
    return {"picture": shapes.draw(task.name, scene), "actions": actions}
