"""`caromlab/Collision-v0`."""

from gymnasium.vector import AutoresetMode

from caromlab.envs.collision.game import CollisionGame
from caromlab.envs.gym.env import SceneEnv
from caromlab.envs.gym.vector import SceneVectorEnv


class CollisionEnv(SceneEnv):
    """`caromlab/Collision-v0`: watch two balls collide, and rate a statement about the outcome.

    Ball A hits ball B, which then goes through a gate or misses it. This is the task of
    Gerstenberg, Peterson, Goodman, Lagnado and Tenenbaum (2017).

    ## Actions

    `Box(0, 1, (1,))`: a rating, from "not at all" (0) to "very much" (1).

    ## Observation

    The state is 1,204 float32 numbers, which hold the whole clip.

    | Index | Meaning |
    |---|---|
    | 0-2 | 1 for the question that is asked, in the order outcome, counterfactual, causal |
    | 3 | The share of the clip that has been shown. It is always 1 in this environment. |
    | 4-1203 | For each of 300 frames, A's x and y, and then B's x and y |

    Positions are measured from the room's centre, divided by 1000, and clipped to -2 and 2. A pixel
    observation shows both balls at three moments of each second, all in one picture. A bar above
    the room is on the left, in the middle or on the right to show the question.

    ## Start

    Each `reset` draws a scene at random. To choose one, pass `options={"scene": number}`.

    ## Reward and end

    An episode has one step. The reward is 1 for the correct rating. It falls like a Gaussian, to
    0.5 at a distance of 0.25. `info` then holds the correct `answer` and the number of the `scene`,
    and `render` shows the paths.

    | Question | Correct rating |
    |---|---|
    | `"causal"` | 1 if B's outcome would have been different without A, and otherwise 0 |
    | `"counterfactual"` | 1 if B would have gone through without A, and otherwise 0 |
    | `"outcome"` | From 0 if B touches a gatepost, to 1 if it stays 87.5 units from both |

    ## Arguments

    All environments take `scenes`, `split`, `difficulty`, `layout`, `obs_type`, `size`, `history`,
    `interval_s` and `render_mode`. The base class `SceneEnv` and the manual's page "Environments"
    describe them. This environment adds one more.

    - `question`: `"causal"` (the default), `"counterfactual"` or `"outcome"`.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 1}  # noqa: RUF012
    game_type = CollisionGame


class CollisionVectorEnv(SceneVectorEnv):
    """An episode has one step, so a reset in the next step would waste half of all steps."""

    env_type = CollisionEnv
    default_autoreset_mode = AutoresetMode.SAME_STEP
