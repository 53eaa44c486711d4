"""The tasks: scenes, physics, drawing and Gymnasium environments.

Importing this package registers the environments of all installed tasks, and loads none of them.
"""

import gymnasium

from caromlab.envs.plugins import plugins

ENVIRONMENTS = {f"caromlab/{name}": point.value for name, point in plugins("caromlab.envs").items()}

for _id, _class in ENVIRONMENTS.items():
    _vector = plugins("caromlab.vector_envs").get(_id.removeprefix("caromlab/"))
    gymnasium.register(_id, _class, vector_entry_point=_vector.value if _vector else None)
