"""`caromlab/Collision-v0`."""

from gymnasium.vector import AutoresetMode

from caromlab.envs.collision.game import CollisionGame
from caromlab.envs.gym.env import SceneEnv
from caromlab.envs.gym.vector import SceneVectorEnv


class CollisionEnv(SceneEnv):
    """Two balls collide, and B goes through a gate or misses it. How true is a statement about it?

    The task of Gerstenberg, Peterson, Goodman, Lagnado and Tenenbaum (2017).

    ## Actions

    `Box(0, 1, (1,))`: a rating, from "not at all" to "very much".

    ## Observation

    1,204 float32 numbers, which hold the whole clip.

    | Index | Holds |
    |---|---|
    | 0-2 | 1 for the question that is asked: outcome, counterfactual or causal |
    | 3 | the share of the frames that has been shown; always 1 here |
    | 4-1203 | for each of 300 frames: A's x and y, then B's, from the room's centre, / 1000 |

    Positions are cut off at -2 and 2, far outside the room. Pixels show both balls three times a
    second, in one picture. A bar above the room stands left, middle or right for the question.

    ## Reward and end

    One step. It pays 1 on the correct rating and 0.5 at 0.25 from it, falling like a Gaussian. The
    episode is then terminated, and never truncated. From then on, `render` shows the paths.

    | Question | The correct rating |
    |---|---|
    | `"causal"` | 1 if B's outcome would have been the other one without A, else 0 |
    | `"counterfactual"` | 1 if B would have gone through without A, else 0 |
    | `"outcome"` | B's least gap to a post: 0 if it touches one, 1 from 87.5 units |

    ## Arguments

    Those of `SceneEnv`, which also describes the start and `info`, and:

    - `question`: `"causal"` (the default), `"counterfactual"` or `"outcome"`.

    Difficulty is the number of close calls, of B with A and of B alone: none is easy, and two is
    hard. Out of distribution, the balls are half as fast again.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 1}  # noqa: RUF012
    game_type = CollisionGame


class CollisionVectorEnv(SceneVectorEnv):
    """Resets in the same step by default: in the next, half of all transitions would be filler."""

    env_type = CollisionEnv
    default_autoreset_mode = AutoresetMode.SAME_STEP
