"""The user's corrections: `--accept`, `--refuse` and `choices.yaml`."""
