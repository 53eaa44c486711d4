"""Read recordings: their trials and tables, and `verify`, `export`, `report` and `replay`."""
