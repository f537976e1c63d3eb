"""The expectations that a run learns, counted in SQL and confirmed by Great Expectations."""
