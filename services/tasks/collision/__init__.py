"""How the collision task is presented, and the analyses of its paper."""
