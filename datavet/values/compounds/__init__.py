"""Cells that hold several things: quantities that add up, quantities side by side, and lists."""
