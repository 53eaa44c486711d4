"""How each built-in task is presented in a live session, and the analyses of its paper."""
