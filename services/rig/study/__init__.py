"""A study: what each participant is shown, and in what order. Nothing here opens a window."""
