"""Keeping personal data from the model, while the user gets the real rows."""
