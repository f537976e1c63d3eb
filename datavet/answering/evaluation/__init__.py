"""Running sets of questions, and scoring the answers."""
