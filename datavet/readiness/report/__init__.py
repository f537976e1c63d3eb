"""Presenting the results: each finding's state, the verdict and the page."""
