"""How the bumper table is presented, and the analyses of its paper."""
