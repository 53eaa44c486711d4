"""The processes of a live session, the monitor, reports and the command line."""
