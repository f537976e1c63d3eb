"""Turning documents of every kind into text, and the tables in them into rows."""
