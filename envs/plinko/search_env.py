"""`caromlab/PlinkoSearch-v0`."""

from caromlab.envs.gym.env import SceneEnv
from caromlab.envs.gym.vector import SceneVectorEnv
from caromlab.envs.plinko.search_game import PlinkoSearch


class PlinkoSearchEnv(SceneEnv):
    """Plinko as the paper's bandit: which drops are worth imagining before an answer?

    ## Actions

    `Discrete(6)`. 0-2 answer the left, middle or right hole, as in `Plinko-v0`. 3-5 simulate one
    noisy drop from that hole.

    ## Observation

    32 float32 numbers from -1 to 1. All after the first 21 start at 0.

    | Index | Holds |
    |---|---|
    | 0-20 | the observation of `Plinko-v0` |
    | 21-23 | 1 for the hole that was simulated last |
    | 24, 25 | where that drop landed, scaled as index 0; its collisions / 10 |
    | 26-28 | for each hole: log(1 + its simulations) / log(101) |
    | 29-31 | for each hole: the mean match of its simulations |

    A match is exp(-d² / 2), where d is the distance from the ball in the paper's bandwidths of 30
    pixels. It is 1 if the ball is hidden, and in either case 0 if the collisions differ from those
    heard. Pixels show the last landing as a dot, and each hole's count and match as bars above it.

    ## Reward and end

    A simulation costs `collision_cost` for each collision, the ground included. An answer pays 1
    for the true hole, else 0, and terminates the episode. So does asking for a 101st simulation,
    which pays 0. At the end, `info` also holds the totals `simulations` and `collisions`. The paper
    predicts the log of the response time from the log of the collisions.

    ## Arguments

    Those of `Plinko-v0`, and:

    - `collision_cost`: 0.01 by default.
    - `noise`: a `Noise`, or a dict of its fields. The default is the paper's.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 2}  # noqa: RUF012
    game_type = PlinkoSearch


class PlinkoSearchVectorEnv(SceneVectorEnv):
    env_type = PlinkoSearchEnv
