"""`caromlab/Plinko-v0`."""

from gymnasium.vector import AutoresetMode

from caromlab.envs.gym.env import SceneEnv
from caromlab.envs.gym.vector import SceneVectorEnv
from caromlab.envs.plinko.game import Plinko


class PlinkoEnv(SceneEnv):
    """A ball has fallen past three obstacles. From which of three holes?

    The inference task of Beller, Xu, Linderman and Gerstenberg (2022).

    ## Actions

    `Discrete(3)`: the left, middle or right hole. People call them 1, 2 and 3.

    ## Observation

    21 float32 numbers from -1 to 1. Positions are scaled so that the side walls are at -1 and 1.

    | Index | Holds |
    |---|---|
    | 0 | where the ball landed; 0 if it is hidden |
    | 1 | 1 if the ball is visible, else 0 |
    | 2 | the collisions heard, the ground included, / 10; 0 without sound |
    | 3-20 | for each obstacle: sides / 6, x, y, cos and sin of its rotation, radius / 100 |

    Pixels show the same: a dot above the box for each collision heard, and a grey strip over a
    hidden ball.

    ## Reward and end

    One step: 1 for the true hole, else 0. The episode is then terminated, and never truncated.
    From then on, `render` shows the true path.

    ## Arguments

    Those of `SceneEnv`, which also describes the start and `info`, and:

    - `condition`: `"vision"` (the default); `"sound"`, which adds the collisions heard; or
      `"sound-occluded"`, which also hides the ball.

    Difficulty is the entropy of the posterior over holes: easy up to 0.1 nats, hard from 0.65.
    Out of distribution, obstacles are smaller (radius 40, not 50), and lie up to 40 units from
    their cells' centres, not 10.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 1}  # noqa: RUF012
    game_type = Plinko


class PlinkoVectorEnv(SceneVectorEnv):
    """Resets in the same step by default: in the next, half of all transitions would be filler."""

    env_type = PlinkoEnv
    default_autoreset_mode = AutoresetMode.SAME_STEP
