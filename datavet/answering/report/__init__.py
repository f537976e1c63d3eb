"""An answer for people: its sentences, its chart and its page."""
