"""The papers' analyses that go beyond one score."""
