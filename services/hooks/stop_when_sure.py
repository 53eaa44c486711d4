"""The hook `stop-when-sure`: the trial ends once a model is sure of the answer."""

from typing import Annotated

from msgspec import Meta

from caromlab.services.hooks.frame import HookFrame


def stop_when_sure(
    frame: HookFrame,
    model: str = "",
    threshold: Annotated[float, Meta(gt=0, le=1)] = 0.9,
    after_s: Annotated[float, Meta(ge=0, le=3600)] = 0.5,
) -> None:
    """End the trial once the model's confidence reaches `threshold`.

    No trial ends before `after_s`, since a model can be sure before the scene is even shown.
    """
    if state := frame.models.get(model):
        frame.log(confidence=state.confidence)
        if state.confidence >= threshold and frame.time_s >= after_s:
            frame.end_trial()
