"""The EyeLink driver, and a fake link to rehearse with."""
