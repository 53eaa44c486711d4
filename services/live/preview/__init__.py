"""Show what a study would do, without running it."""
