"""Lab Streaming Layer: outlets, inlets and XDF files."""
