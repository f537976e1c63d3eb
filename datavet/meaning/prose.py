"""Telling prose from labels and keys, in scripts with spaces and without."""

from collections.abc import Sequence

from datavet.db.column_view import ColumnView

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
"""The scripts whose words no space sets apart, and Korean, whose endings none does."""
LETTERS_IN_A_WORD = 2.5
SAMPLE_CELLS = 200
MOST_WORDS_IN_A_LABEL = 2.5
FEWEST_WORDS_IN_A_SENTENCE = 5
FEWEST_TEXTS = 50
NEARLY_ALL = 0.8


def mean_words(cells: Sequence[str]) -> float:
    """Return about how many words the cells have on average."""
    text = " ".join(cells)
    if text.isascii():
        return len(text.split()) / max(len(cells), 1)
    import regex

    unspaced = len(regex.findall(rf"(?=\p{{L}})[{UNSPACED}]", text))
    return max(len(text.split()), unspaced / LETTERS_IN_A_WORD) / len(cells)


def has_several_words(view: ColumnView) -> bool:
    return mean_words(view.counts.first(SAMPLE_CELLS)) > MOST_WORDS_IN_A_LABEL


def is_prose(view: ColumnView) -> bool:
    """Whether the cells are sentences that seldom repeat. Stock answers such as `No comment` may fill many rows."""
    counts = view.counts
    if not view.is_text or counts.distinct <= FEWEST_TEXTS:
        return False
    recurring = sum(rows > 1 for rows in counts.values.values())
    words = mean_words(list(counts.values)[-SAMPLE_CELLS:])
    if words < FEWEST_WORDS_IN_A_SENTENCE:
        # Short cells that repeat, as job titles do, say more as labels.
        return words > MOST_WORDS_IN_A_LABEL and counts.distinct >= NEARLY_ALL * counts.present
    return 2 * recurring < counts.distinct or counts.present < 4 * counts.distinct
