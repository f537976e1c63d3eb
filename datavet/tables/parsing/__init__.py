"""Text to values: numbers, dates, units and words for a missing value."""
