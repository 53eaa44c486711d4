"""The experiment's process, which takes a participant through the steps of a study."""
