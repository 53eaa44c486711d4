"""Scenes as image files, and episodes as GIFs and videos."""
