"""`caromlab/BumperTable-v0`."""

from caromlab.envs.bumper.game import BumperTable
from caromlab.envs.gym.env import SceneEnv
from caromlab.envs.gym.vector import SceneVectorEnv


class BumperTableEnv(SceneEnv):
    """`caromlab/BumperTable-v0`: predict whether a bouncing ball will reach red or green first.

    This is the prediction task of Smith, Dechter, Tenenbaum and Vul (2013).

    ## Actions

    `Discrete(3)`: hold no key (0), the red key (1) or the green key (2). A step lasts 0.1 s, and
    the key is read at its end. The keys do not affect the ball.

    ## Observation

    The state is 18 + 5 x `slots` float32 numbers, which is 78 by default. Positions are measured
    from the table's top left corner, and divided by its longer side. Nearly all values lie from -1
    to 1, and all lie from -4 to 4.

    | Index | Meaning |
    |---|---|
    | 0 | The elapsed time / 120 s |
    | 1 | 1 if any part of the ball is visible, and otherwise 0 |
    | 2-5 | The ball's x, y, vx and vy. They are 0 while it is hidden. |
    | 6-8 | The table's width and height, and the ball's radius |
    | 9 | log10(the table's longer side, in scene units) / 8 |
    | 10-17 | The left, top, right and bottom of the red target, and then of the green one |
    | 18 on | For each slot, a shape's kind, left, top, right and bottom. An empty slot is 0. |

    The kind is 1 for a wall, -1 for an occluder, and 0.5 for an edge of a polygon. An edge's four
    numbers are its two ends. A pixel observation adds a tail to the ball, which shows its velocity.
    There is no tail while the ball's centre is covered.

    ## Start

    Each `reset` draws a scene at random. To choose one, pass `options={"scene": number}`.

    ## Reward and end

    The episode ends when the ball touches a target. The last reward is the paper's score, which is
    20 + 100 x (steps correct - steps wrong) / steps, and lies from -80 to 120. All earlier rewards
    are 0, because they would reveal the answer.

    At the end, `info` holds the number of the `scene`, whether its colours were `swapped`, and the
    correct `answer` for the colours that were shown.

    ## Arguments

    All environments take `scenes`, `split`, `difficulty`, `layout`, `obs_type`, `size`, `history`,
    `interval_s` and `render_mode`. The base class `SceneEnv` and the manual's page "Environments"
    describe them. This environment adds two more.

    - `swap_colours`: whether red and green are swapped at random in each episode, by default true.
    - `slots`: how many walls, edges and occluders the state can hold. The default is 12, or more if
      the tables need it.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 10}  # noqa: RUF012
    game_type = BumperTable


class BumperTableVectorEnv(SceneVectorEnv):
    env_type = BumperTableEnv
