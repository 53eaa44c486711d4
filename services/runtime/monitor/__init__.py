"""The browser monitor: a session as a page, with the operator's controls and alarms."""
