"""The EyeLink driver on a fake link, to rehearse with."""
