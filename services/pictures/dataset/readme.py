"""The README that goes with a data set."""

from typing import Any

_TEXT = """\
# Stimuli of the task {task}

These {stimuli} stimuli were written by caromlab {caromlab}.
They are {width_px} x {height_px} pixels, and those that move have {fps:g} frames a second.
They show what a participant sees, and have no sound.

| File | Contents |
|---|---|
| `stimuli/` | The pictures. Their names and their order say nothing about the scenes. |
| `stimuli.csv` | Each stimulus's file, its number of frames, and its scale in pixels |
| `questions.csv` | One row for each decision, with the `last_frame` that may be seen for it |
| `labels/answers.csv` | Each stimulus's scene, its correct answer and its labels |
| `labels/paths.csv` | Each ball's centre and velocity in each frame, and whether it is `visible` |
| `labels/scenes/` | The scene files, under the names of the stimuli |
| `manifest.json` | These settings, for programs |

Keep `labels/` away from any model that you test. The end of a video may show the answer too, so
stop at `last_frame`.

## Units

- Times are seconds from the onset. Frame i shows the time i / {fps:g}.
- The last frame shows the very end of the scene.
- `x` and `y` are in the scene's units, with y {y_axis}. `vx` and `vy` are in those units a second.
- `x_px` and `y_px` count from the picture's top left corner: `x_px = x0_px + px_per_x * x`.
- For a still picture, the rows of `paths.csv` without a frame give the motion that is not shown.

## Handing in answers

Copy `questions.csv` to `responses.csv`, and fill in `{response}` with values like the
correct answers. Or give a belief instead, in the columns {beliefs}. {scoring}

## Credit

{credit}
"""
_SCORING = """Then run:

    caromlab bench --predictions responses.csv --suite {suite}"""
_NO_SCORING = """To have `caromlab bench --predictions` score them,
write the data set from a suite."""


def readme(manifest: dict[str, Any], response: list[str], beliefs: list[str]) -> str:
    """`response` and `beliefs` are the columns in which answers are handed in."""
    return _TEXT.format_map(
        manifest
        | {
            "y_axis": "up" if manifest["y_up"] else "down",
            "response": "` and `".join(response),
            "beliefs": ", ".join(f"`{name}`" for name in beliefs),
            "scoring": _SCORING.format_map(manifest) if manifest["suite"] else _NO_SCORING,
            "credit": manifest["credit"]
            or "The pictures are caromlab's. If the scenes are from a study, cite it.",
        }
    )
