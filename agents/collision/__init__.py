"""The collision task's model, its public study and its measures."""
