"""Checking the output: expectations and a baseline score."""
