"""The participant's screen, keys and mouse, and how one trial runs on them."""
