"""Defining tools, and those that any agent may be granted."""
