"""How Plinko is presented, and the analyses of its paper."""
