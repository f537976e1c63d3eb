"""The terms of prose in any language, as hashed counts. No word is ever stored."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datavet.meaning.prose import UNSPACED
from datavet.system.threads import IMPORTING

# A stored recipe's buckets rest on everything here. To change any of it, give the step a field that says which way.
BUCKETS = 2**20
LONGEST_TEXT = 5_000
STEM = 5
CONTACTS = r"(?<![\w.%+-])[\w.%+-]+@[\w.-]+|[0-9](?:[ ().-]{0,2}[0-9]){5,}"
"""E-mail addresses, and any number that is long enough for a telephone, a card or an account."""
TOKEN = rf"(?V1)((?:[{UNSPACED}]\p{{M}}*)+)|([\w--[{UNSPACED}]]+|[!?\p{{So}}])"
MOST_KNOWN_TEXTS = 50_000
Known = dict[str, NDArray[np.int32]]


@cache
def _patterns() -> tuple[Any, Any, Any]:
    import regex

    return regex.compile(CONTACTS), regex.compile(TOKEN), regex.compile(r".\p{M}*")


def terms_of(text: str) -> list[str]:
    """Return a text's words, their first letters and their pairs.

    In a script without spaces, runs of one to three letters stand in for the words.
    """
    contacts, tokens, letters = _patterns()
    plain = contacts.sub(" ", unicodedata.normalize("NFKC", text[:LONGEST_TEXT]).lower())
    words, runs = [], []
    for run, word in tokens.findall(plain):
        if word:
            words.append(word)
        else:
            signs = letters.findall(run)
            runs += ["".join(signs[at : at + size]) for size in (1, 2, 3) for at in range(len(signs) - size + 1)]
    stems = [f"{word[:STEM]}-" for word in words if len(word) >= STEM]
    return [*words, *stems, *map(" ".join, pairwise(words)), *runs]


def term_counts(texts: Sequence[str], known: Known) -> Any:
    """Return a sparse matrix with a row for each text and a column for each bucket.

    `known` keeps each text's buckets and counts, since a run meets the same texts in every fold.
    """
    with IMPORTING:
        from scipy.sparse import csr_matrix
        from sklearn.feature_extraction.text import HashingVectorizer

    fresh: Known = {}
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        hashing = HashingVectorizer(analyzer=terms_of, n_features=BUCKETS, alternate_sign=False, norm=None)
        counts = hashing.transform(new)
        pairs = np.column_stack([counts.indices, counts.data]).astype(np.int32)
        fresh = dict(zip(new, np.split(pairs, counts.indptr[1:-1]), strict=True))
        if len(known) < MOST_KNOWN_TEXTS:
            known.update(fresh)
    rows = [np.empty((0, 2), np.int32), *(fresh[text] if text in fresh else known[text] for text in texts)]
    buckets, uses = np.concatenate(rows).T
    return csr_matrix((uses.astype(float), buckets, np.cumsum(list(map(len, rows)))), shape=(len(texts), BUCKETS))
