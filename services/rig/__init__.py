"""The settings of a session. The rig describes the lab, and the study describes the design."""
