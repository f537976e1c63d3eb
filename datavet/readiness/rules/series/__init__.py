"""Faults of rows in time: gaps, repeats, changes of clock, stuck values and shifts."""
