"""Any tracker that has an LSL stream."""
