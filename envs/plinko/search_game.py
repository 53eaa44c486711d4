"""The rules of Plinko as a search: pay for simulated drops, then answer."""

from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from caromlab.envs.arrays import Bools, Floats, Ints, Observation
from caromlab.envs.draws import Key, bits, check_seed, fingerprint, run_key
from caromlab.envs.engine.jit import inline, kernel
from caromlab.envs.errors import InputError
from caromlab.envs.graphics.picture import XY, Picture
from caromlab.envs.gym.game import OWN_DRAW, Slots
from caromlab.envs.plinko import search
from caromlab.envs.plinko.drawing import imagined
from caromlab.envs.plinko.drops import imagine
from caromlab.envs.plinko.game import Plinko, PlinkoSettings
from caromlab.envs.plinko.noise import DropNoise, PackedNoise
from caromlab.envs.plinko.observation import WIDTH, checked, read_box
from caromlab.envs.plinko.physics import drop_key, land
from caromlab.envs.plinko.search import HOLES, MAX_SIMULATIONS, SIMULATE, write_simulation
from caromlab.envs.plinko.task import TASK
from caromlab.envs.responses.keys import Choice

ACTIONS = Choice([*TASK.response.outcomes, *(f"simulate {hole}" for hole in (1, 2, 3))])


class SearchSettings(PlinkoSettings, frozen=True):
    collision_cost: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.01
    noise: DropNoise = DropNoise()


class PlinkoSearch(Plinko):
    settings_type = SearchSettings
    response = ACTIONS
    slot_fields: ClassVar[list[Any]] = [
        ("run", np.uint64),  # The key of this episode's simulations.
        ("tried", np.int64, HOLES),
        ("simulations", np.int64),
        ("collisions", np.int64),
    ]
    results = (*Plinko.results, "simulations", "collisions")

    def show(self, place: int) -> tuple[Picture, XY | None]:
        picture, ball = super().show(place)
        slot = self.slots[place]
        holes = np.repeat(np.arange(HOLES), slot["tried"])
        indices = np.concatenate([np.arange(tried) for tried in slot["tried"]])
        keys = np.array(
            [drop_key(slot["run"], *it) for it in zip(holes.tolist(), indices, strict=True)], Key
        )
        paths = imagined(imagine(self.rows[place, :WIDTH], holes, keys, self.settings.noise))
        return msgspec.structs.replace(picture, below=picture.below + paths), ball

    def play(self, actions: Ints, rewards: Floats) -> None:
        _play(self.slots, self.ended, self.rows, actions, rewards, *self._rules)

    def _prepare(self) -> tuple[Observation, Observation]:
        if self.settings.obs_type == "vision":
            raise InputError(
                "no participant sees simulations, so a search has no vision; use pixels"
            )
        super()._prepare()
        self._rules = (self.settings.collision_cost, self.settings.noise.packed)
        return search.LOW, search.HIGH

    def _load(self, places: Ints) -> None:
        super()._load(places)
        _forget(self.slots, self.rows, places)


class Search:
    """A search on a world of which only a Plinko observation is known, as beside a participant.

    Its drops are those that the samplers imagine in their first run with this seed.
    """

    def __init__(self, observation: Observation, seed: int, **rules: Any) -> None:
        row = checked(observation)
        self._game = PlinkoSearch(1, rules)
        self._game.rows[0, :WIDTH], self._game.ended[0] = row, False
        self._game.slots["run"] = run_key(check_seed(seed), fingerprint(row), 0)

    @property
    def observation(self) -> NDArray[Any]:
        observation: NDArray[Any] = self._game.observe()[0]
        return observation

    @property
    def simulations(self) -> int:
        return int(self._game.slots["simulations"][0])

    @property
    def collisions(self) -> int:
        return int(self._game.slots["collisions"][0])

    def simulate(self, hole: int) -> None:
        """Drop a ball from the hole with this index, unless all simulations are spent."""
        self._game.play(np.array([SIMULATE + range(HOLES).index(hole)]), np.empty(1))


@kernel
def _forget(slots: Slots, rows: Observation, places: Ints) -> None:
    for place in places:
        slot = slots[place]
        slot.run, slot.simulations, slot.collisions = bits(slot.key, OWN_DRAW), 0, 0
        slot.tried[:] = 0
        rows[place, WIDTH:] = 0


@kernel
def _play(
    slots: Slots,
    ended: Bools,
    rows: Observation,
    actions: Ints,
    rewards: Floats,
    cost: float,
    noise: PackedNoise,
) -> None:
    for place in range(len(slots)):
        slot, action = slots[place], actions[place]
        if ended[place]:
            rewards[place] = 0.0
        elif action >= SIMULATE and slot.simulations < MAX_SIMULATIONS:
            rewards[place] = -cost * _simulate(slot, rows[place], action - SIMULATE, noise)
        else:
            rewards[place], ended[place] = action == slot.answer, True


@inline
def _simulate(slot: Any, row: Observation, hole: int, noise: PackedNoise) -> int:
    key = drop_key(slot.run, hole, slot.tried[hole])
    x, collisions, _, _ = land(read_box(row), hole, key, noise)
    slot.tried[hole] += 1
    slot.simulations += 1
    slot.collisions += collisions
    write_simulation(row, hole, slot.tried[hole], x, collisions)
    return collisions
