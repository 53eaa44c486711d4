"""Draw scenes as image files, and film agents and recorded trials as GIFs and videos."""
