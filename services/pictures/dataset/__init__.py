"""`caromlab dataset`: stimuli as videos or images for other programs, with separate labels."""
