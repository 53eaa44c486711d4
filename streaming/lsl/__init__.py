"""Lab Streaming Layer: outlets and inlets."""
