"""Recognising lines of questions, translations or import codes below a line that names every column."""

from collections.abc import Sequence

from datavet.db.names import words_in
from datavet.tables.layout.cell_kinds import NO_VALUE, is_name, is_value, letter_case, value_columns
from datavet.tables.layout.grid import Row

MOST_LINES = 3
FEWEST_ROWS = 2
SENTENCE_WORDS = 4
ROWS_FOR_EACH_LABEL = 4
"""A column holds labels if its cells recur this often on average."""
SIGNS_TO_OFFER, SIGNS_TO_PROVE = 2, 4


def count_coded_lines(body: Sequence[Row]) -> int:
    """Return how many lines a survey's export has between the names and the answers, if import codes end them."""
    for count, row in enumerate(body[:MOST_LINES], 1):
        if sum(text.startswith('{"ImportId"') for text in row.filled) > len(row.filled) / 2:
            return count
    return 0


def describes_columns(names: Sequence[str], body: Sequence[Row]) -> bool | None:
    """Return True if the first row of `body` describes the columns, None if it may, and False if it is data.

    A word among numbers is a weak sign, since data have `absent` and `sick` too. Several signs together are proof.
    """
    if len(body) <= FEWEST_ROWS or body[0].texts == list(names):
        return False
    said = {at: text for at, text in enumerate(body[0].texts[: len(names)]) if text.lower() not in NO_VALUE}
    if len(said) < max(2, len(names) / 2) or not all(map(is_name, said.values())):
        return False
    if len(set(said.values())) <= max(1, len(said) / 2):
        return False
    rest = [row.texts for row in body[1:] if row.texts != body[0].texts]
    below = {at: [texts[at] for texts in rest if at < len(texts) and texts[at]] for at in said}
    if any(text in below[at] and text != names[at] for at, text in said.items()):
        return False
    first_values = next((at for at, row in enumerate(body[: MOST_LINES + 1]) if any(map(is_value, row.filled))), 1)
    columns = value_columns(body[first_values:][:30])
    over_values = columns & said.keys()
    if columns and (not over_values or len({said[at] for at in over_values}) <= len(over_values) / 2):
        return False
    over_labels = {at for at in said.keys() - columns if _are_labels(below[at])}
    # Further descriptions may follow this one.
    data = {at: cells[MOST_LINES - 1 :] for at, cells in below.items()}
    questions = {at for at, text in said.items() if _asks(text, data[at])}
    echoes = {at for at, text in said.items() if _echoes(text, names[at], data[at])}
    odd = over_values | over_labels | questions | echoes
    is_odd_throughout = len(odd) == len(said) == sum(map(bool, names))
    if not over_values and len(questions) < 2:
        return None if is_odd_throughout and len(said) > 2 else False
    only_values = [at for at in over_values if not any(map(is_name, data[at]))]
    signs = len(odd) + len(questions) + len(echoes)
    if is_odd_throughout or (len(only_values) > 1 and len(set(map(letter_case, said.values()))) == 1):
        signs += 2
    elif len(over_values) > 1 and over_labels:
        signs += 1
    return True if signs >= SIGNS_TO_PROVE else None if signs >= SIGNS_TO_OFFER else False


def _are_labels(cells: Sequence[str]) -> bool:
    return 0 < ROWS_FOR_EACH_LABEL * len(set(cells)) <= len(cells)


def _asks(text: str, cells: Sequence[str]) -> bool:
    """Whether the text is a question or a sentence, and no cell of its column is."""
    if text.endswith(("?", "？")):
        return not any(cell.endswith(("?", "？")) and is_name(cell) for cell in cells)
    words = len(text.split())
    return words >= SENTENCE_WORDS and text[0].isupper() and all(2 * len(cell.split()) <= words for cell in cells)


def _echoes(text: str, name: str, cells: Sequence[str]) -> bool:
    """Whether the text has a word of the column's name that its cells lack, as `Age in years` has below `age`."""
    shared = {word for word in {*words_in(text)} & {*words_in(name)} if len(word) > 1 and not word.isdigit()}
    return bool(shared) and not any(shared.intersection(words_in(cell)) for cell in cells[:30])
