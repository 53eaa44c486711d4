"""Turns keys that a rig names by place into the letters that the participant sees."""

from pathlib import Path

import msgspec

from caromlab.envs.errors import InputError
from caromlab.services.live.setup import stored_setup
from caromlab.services.rig.settings import ROW_ENDS, KeySettings, Rig


def with_key_letters(rig: Rig, headless: bool, resumed: Path | None = None) -> Rig:
    """The rig with a letter for each key that it names by place, as this keyboard has it.

    A session that is resumed keeps the letters that it began with.
    """
    given, names = [str(key).lower() for key in rig.keys.responses], rig.keys.names
    if ROW_ENDS.keys().isdisjoint(given):
        return rig
    if resumed and resumed.exists():
        stored = msgspec.convert(stored_setup(resumed)[1]["keys"], KeySettings).names
        names = stored if len(stored) == len(names) else names
    elif not headless:
        from caromlab.services.live.screen.layout import end_letters

        letters = end_letters()
        names = [letters.get(key, key) for key in given]
    try:
        keys = msgspec.convert(msgspec.to_builtins(rig.keys) | {"responses": names}, KeySettings)
    except msgspec.ValidationError as error:
        raise InputError(f"[keys]: {error}, but here they are {', '.join(names)}") from None
    return msgspec.structs.replace(rig, keys=keys)
