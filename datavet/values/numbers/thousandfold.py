"""Recognising decimals that a spreadsheet multiplied by 1,000, because it took their point for a thousands mark.

`1.234` becomes 1234, while `1.5` and `12.25` have too few places to be misread.
"""

import numpy as np

from datavet.db.column_stats import Distribution

THOUSAND = 1_000
FEWEST_ON_A_SIDE = 3
WIDE_GAP = 3
MOST_CHANCE = 0.01


def has_thousandfold(numbers: Distribution) -> bool:
    """Whether the numbers from 1,000 up, of either sign, are the others' like with their point lost."""
    order = np.argsort(np.abs(numbers.values))
    sizes = Distribution(np.abs(numbers.values[order]), numbers.counts[order])
    small, large = sizes.where((sizes.values > 0) & (sizes.values < THOUSAND)), sizes.where(sizes.values >= THOUSAND)
    if min(len(small.values), len(large.values)) < FEWEST_ON_A_SIDE or (large.values % 1).any():
        return False
    has_decimals = small.values % 1 != 0
    if has_decimals.mean() < 0.5 or large.values[-1] >= THOUSAND**2:
        return False
    # A value below 1 loses its point too, and then stands among the small ones, or is not misread at all.
    peers = small.where(small.values >= min(1, large.values[0] / THOUSAND))
    restored = large.quantile(0.5) / THOUSAND
    room = min(0.45, 0.15 + 1 / np.sqrt(min(len(large.values), len(small.values))))
    if not len(peers.values) or not peers.quantile(0.5 - room) <= restored <= peers.quantile(0.5 + room):
        return False
    # `1.230` is written `1.23`, so none of the misread numbers ends in 0. One in ten of any others would.
    none_is_round = not (large.values % 10 == 0).any() and 0.9 ** len(large.values) < MOST_CHANCE
    is_a_minority_apart = large.total < small.total and large.values[0] > WIDE_GAP * small.values[-1]
    return bool(none_is_round or is_a_minority_apart)
