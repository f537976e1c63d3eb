"""Tracing the numbers of a result to the data, or to figures that the agent was shown."""
