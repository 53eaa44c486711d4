"""Pictures as plain data, and the rasteriser that paints them."""
