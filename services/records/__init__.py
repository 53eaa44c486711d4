"""All that is derived from a recording: trials, tables, the audit, the report and the replay."""
