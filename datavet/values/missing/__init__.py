"""Words, marks and codes that stand for a missing value."""
