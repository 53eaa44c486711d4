"""The hook `show-model`: the participant sees a model's paths and belief."""

from caromlab.envs.graphics.picture import SURFACE
from caromlab.envs.shapes import mix
from caromlab.services.hooks.frame import HookFrame


def show_model(frame: HookFrame, model: str = "", paths: bool = True, belief: bool = True) -> None:
    if not (state := frame.models.get(model)):
        return
    for option, points in state.paths if paths else ():
        frame.line(points, mix(frame.colour_of(option), SURFACE, 0.35))
    if belief and frame.response_type.keys:
        shares = (f"{frame.name_of(option)}: {p:.0%}" for option, p in state.belief.items())
        frame.caption(frame.words("model_belief", model=model, shares="      ".join(shares)))
    elif belief:
        frame.mark_response(state.response)
        frame.caption(frame.words("model_answer", model=model))
