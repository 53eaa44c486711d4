"""Human data: the public studies, and users' own responses and gaze."""
