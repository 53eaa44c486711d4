"""Stimuli as files for other programs: pictures, paths, and labels apart."""
