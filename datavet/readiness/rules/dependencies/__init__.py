"""Columns that another column settles, and the cells that break the rule."""
