"""`caromlab/Plinko-v0`."""

from gymnasium.vector import AutoresetMode

from caromlab.envs.gym.env import SceneEnv
from caromlab.envs.gym.vector import SceneVectorEnv
from caromlab.envs.plinko.game import Plinko


class PlinkoEnv(SceneEnv):
    """`caromlab/Plinko-v0`: see where a ball landed, and say which of three holes it fell from.

    This is the inference task of Beller, Xu, Linderman and Gerstenberg (2022).

    ## Actions

    `Discrete(3)`: the left (0), middle (1) or right (2) hole. People call them holes 1, 2 and 3.

    ## Observation

    The state is 21 float32 numbers from -1 to 1. Positions are measured from the centre of the box,
    and scaled so that the side walls are at -1 and 1.

    | Index | Meaning |
    |---|---|
    | 0 | The x at which the ball landed, or 0 if it is hidden |
    | 1 | 1 if the ball is visible, and otherwise 0 |
    | 2 | The number of collisions heard / 10, up to 1. The ground counts. It is 0 without sound. |
    | 3-20 | For each of three obstacles: sides / 6, x, y, cos and sin of rotation, radius / 100 |

    An absent obstacle is all zeros. A pixel observation shows a dot above the box for each
    collision heard, and a grey strip over a hidden ball.

    ## Start

    Each `reset` draws a scene at random. To choose one, pass `options={"scene": number}`.

    ## Reward and end

    An episode has one step. The reward is 1 for the true hole, and otherwise 0. `info` then holds
    the correct `answer` and the number of the `scene`, and `render` shows the true path.

    ## Arguments

    All environments take `scenes`, `split`, `difficulty`, `layout`, `obs_type`, `size`, `history`,
    `interval_s` and `render_mode`. The base class `SceneEnv` and the manual's page "Environments"
    describe them. This environment adds one more.

    - `condition`: `"vision"` (the default) shows the ball. `"sound"` adds the number of collisions
      heard. `"sound-occluded"` gives that number, and hides the ball.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 1}  # noqa: RUF012
    game_type = Plinko


class PlinkoVectorEnv(SceneVectorEnv):
    """An episode has one step, so a reset in the next step would waste half of all steps."""

    env_type = PlinkoEnv
    default_autoreset_mode = AutoresetMode.SAME_STEP
