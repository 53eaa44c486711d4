"""Fuzz Plinko's scene files, and the engine on what they accept. It needs `pip install atheris`.

    python scripts/fuzz_worlds.py -max_total_time=60

The bytes choose changes to a valid file, since random bytes are hardly ever JSON. A file must give
a world that plays and saves, or an InputError that names it. Arguments are libFuzzer's. Keep each
finding as a case in tests/envs/plinko/test_files.py.
"""

import json
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import atheris
import numpy as np
from support import slots

from caromlab.envs.errors import InputError
from caromlab.envs.plinko import generate, simulate_drops, true_drop
from caromlab.envs.plinko.observation import observe, read

# The kernels are imported above, since numba cannot compile instrumented bytecode.
with atheris.instrument_imports(include=["caromlab"], exclude=["caromlab.envs.bumper"]):
    from caromlab.envs.plinko.task import TASK, load_worlds
    from caromlab.envs.scene_files import decode_scene, encode_scene

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.envs.plinko.worlds import OURS, published_document

ODD_VALUES = [None, True, "", "1", "a\nb", [], {}, [[]], float("nan"), float("inf"), 10**400, -1, 0]


def mutate(document: dict[str, Any], source: atheris.FuzzedDataProvider) -> None:
    for _ in range(source.ConsumeIntInRange(1, 4)):
        container, key = source.PickValueInList(list(slots(document)))
        kind = source.ConsumeIntInRange(0, 5)
        if kind == 0:
            del container[key]
        elif kind == 1:
            container[key] = json.loads(json.dumps(source.PickValueInList(ODD_VALUES)))
        elif kind == 2 and isinstance(container, dict):
            container[source.ConsumeUnicode(4)] = container.pop(key)
        elif kind == 3:
            container[key] = source.ConsumeIntInRange(0, 7)
        else:
            container[key] = source.ConsumeFloatInRange(0, 700)


def check(data: bytes, path: Path) -> None:
    source = atheris.FuzzedDataProvider(data)
    document = json.loads(json.dumps(OURS if source.ConsumeBool() else published_document()))
    mutate(document, source)
    path.write_text(json.dumps(document))
    try:
        (world,) = load_worlds(path)
    except InputError as error:
        if path.name not in str(error):
            raise
        return
    assert decode_scene(encode_scene(TASK, world), world.name)[1] == world
    assert len(read(observe(world, "sound")).obstacles) == len(world.obstacles)
    assert np.isfinite(true_drop(world).path).all()
    assert (abs(simulate_drops(world, world.hole, 20).final_x - 350) < 300).all()


if __name__ == "__main__":
    true_drop(generate(1)[0])  # Compile first, or libFuzzer takes the wait for a hang.
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as folder:
        atheris.Setup(
            sys.argv, atheris.instrument_func(lambda it: check(it, Path(folder, "a.json")))
        )
        atheris.Fuzz()
