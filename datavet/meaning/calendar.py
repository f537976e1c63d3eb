"""Columns whose names say that they hold a place in the calendar, such as `month` or `order_week`."""

from datavet.db.names import words_in
from datavet.values.vocabulary import suggests, words_for


def names_a_year(name: str) -> bool:
    return not words_for("year").isdisjoint(words_in(name)) and not suggests(name, "rate")


def names_a_period(name: str) -> bool:
    """Whether it names a day or a longer period. A file covers all hours, and `visits_per_week` is a rate."""
    words = {*words_for("period"), *words_for("tick"), *words_for("month"), *words_for("year")} - words_for("clock")
    return not words.isdisjoint(words_in(name)) and not suggests(name, "rate")
