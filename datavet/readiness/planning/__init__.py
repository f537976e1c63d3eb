"""Choosing the steps, running them, and accounting for what they change."""
