"""Readiness's repairs in a question's catalog."""
