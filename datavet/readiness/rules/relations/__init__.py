"""Faults that lie between columns: broken rules, gaps that a formula fills, and columns that changed places."""
