"""Hypotheses, and the tests that are planned for them."""
