"""The commands of `datavet`."""
