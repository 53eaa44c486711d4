"""The Gymnasium environments that all tasks share."""
