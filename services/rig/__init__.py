"""The rig: one file that says how a lab runs a session, and the check that it will work."""
