"""The processes of a session that acquire gaze and speak LSL."""
