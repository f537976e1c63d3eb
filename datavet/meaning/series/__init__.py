"""Rows that follow each other at a regular step, in one series or in one for each group."""
