"""The hook `show-model`: the participant sees a model's paths and belief."""

from caromlab.services.hooks.frame import HookFrame


def show_model(
    frame: HookFrame, model: str = "", paths: bool = True, belief: bool = True, caption: str = ""
) -> None:
    """`caption` replaces the words. In it, an option's name in braces stands for its share."""
    if not (state := frame.models.get(model)):
        return
    for option, points in state.paths if paths else ():
        frame.line(points, frame.colour_of(option))
    if belief and frame.response_type.keys:
        words = caption or "      ".join([model, *(f"{name}: {{{name}}}" for name in state.belief)])
        for name, share in state.belief.items():
            words = words.replace(f"{{{name}}}", f"{share:.0%}")
        frame.caption(words)
    elif belief:
        frame.mark_response(state.response)
        frame.caption(caption or f"The grey ring is the answer of {model}.")
