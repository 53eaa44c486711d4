"""What Plinko's agents share: their parameters, and a seed for each episode."""

from typing import Generic, TypeVar

from caromlab.envs.draws import check_seed

P = TypeVar("P")


class Seeded(Generic[P]):
    """Its draws depend on the seed and on the observation, and on nothing else."""

    Params: type[P]

    def __init__(self, params: P | None = None) -> None:
        self.params = self.Params() if params is None else params
        self.seed = 0
        self.simulations = 0.0
        """The drops imagined in the last decision, as a mean over runs."""

    def reset(self, seed: int) -> None:
        self.seed = check_seed(seed)
