"""The EyeLink driver."""
