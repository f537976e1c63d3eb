"""Sentences for people: their translation, and the numbers and lists in them."""
