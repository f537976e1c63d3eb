"""The expectations that a run learns, and their validation by Great Expectations."""
