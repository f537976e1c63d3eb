"""Presenting the results: the report, its figures and the notebook."""
