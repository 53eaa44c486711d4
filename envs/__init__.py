"""The tasks: scenes, physics, drawing and Gymnasium environments."""
