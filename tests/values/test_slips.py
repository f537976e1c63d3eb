"""Numbers that a slip explains, and tails that need no explanation."""

import numpy as np
import pytest

from datavet.db.column_stats import Distribution
from datavet.values.numbers.slips import strays_in
from datavet.values.numbers.thousandfold import has_thousandfold

CHANCE = np.random.default_rng(7)
ROWS = 500
ROUND_PRESSURES = CHANCE.choice([100, 110, 120, 130, 140], ROWS)
PRESSURES = CHANCE.normal(122, 11, ROWS).round()
HEIGHTS = CHANCE.normal(170, 8, ROWS).round()
PAY = CHANCE.lognormal(11, 0.45, ROWS).round(-3)


def distribution(*numbers):
    values, counts = np.unique(np.concatenate(numbers).astype(float), return_counts=True)
    return Distribution(values, counts.astype(float))


def mended(usual, odd, units=()):
    slips = [side for side in strays_in(distribution(usual, odd), units) if side.are_slips]
    assert sum(side.numbers.total for side in slips) == len(odd)
    repairs = [next(run.repair for side in slips for run in side.runs if run.low <= value <= run.high) for value in odd]
    return [repair and round(value * repair[0] + repair[1], 6) for value, repair in zip(odd, repairs, strict=True)]


@pytest.mark.parametrize(
    ("usual", "odd", "right"),
    [
        (ROUND_PRESSURES, [12], [120]),
        (ROUND_PRESSURES, [12, 1300], [120, 130]),
        (PRESSURES, [12], [None]),
        (PRESSURES, [11, 12, 12, 12, 12, 13, 12, 11], [None] * 8),
        (ROUND_PRESSURES, [1.2e9], [None]),
        (CHANCE.normal(-23.5, 0.1, ROWS).round(6), [-23550520], [-23.55052]),
        (PRESSURES, [1255], [None]),
        (HEIGHTS, [1.72, 1.65], [172, 165]),
        (CHANCE.normal(36.8, 0.4, ROWS).round(1), [372, 3.68], [37.2, 36.8]),
        (CHANCE.normal(-74, 0.1, ROWS).round(4), [-7.4012, -740.05], [-74.012, -74.005]),
        (CHANCE.integers(70, 83, ROWS), [13, 18], [None, None]),
        (CHANCE.integers(1990, 2024, ROWS), [1019, 9198], [None, None]),
        (CHANCE.lognormal(1.5, 0.7, ROWS).round(2), [5052], [None]),
        (PAY, [47, 65], [47_000, 65_000]),
        (np.append(PRESSURES, np.zeros(200)), [1200], [120]),
    ],
)
def test_a_slip_gets_its_one_repair_or_a_null(usual, odd, right):
    assert mended(usual, odd) == right


def test_another_unit_is_converted():
    assert mended(CHANCE.normal(36.8, 0.4, ROWS).round(1), [98.6], [(1.8, 32)]) == [37]


@pytest.mark.parametrize(
    "draw",
    [
        lambda chance: chance.standard_cauchy(ROWS),
        lambda chance: 100 / chance.normal(8, 10, ROWS),
        lambda chance: chance.lognormal(3, 1.5, ROWS),
        lambda chance: chance.pareto(1.2, ROWS),
        lambda chance: chance.exponential(9, ROWS),
        lambda chance: chance.negative_binomial(0.3, 0.1, ROWS),
    ],
)
def test_a_smooth_tail_has_next_to_no_slips(draw):
    chance = np.random.default_rng(0)
    columns = (distribution(draw(chance).round(2)) for __ in range(200))
    assert sum(any(side.are_slips for side in strays_in(numbers)) for numbers in columns) <= 2


@pytest.mark.parametrize(("most", "odd"), [(5, [26] * 6), (60, [410, 520, 470, 660, 580, 710, 490])])
def test_a_group_of_its_own_is_no_slip(most, odd):
    [strays] = strays_in(distribution(CHANCE.integers(1, most, ROWS), odd))
    assert not strays.are_slips


def misread(numbers):
    """What a spreadsheet that expects a decimal comma makes of them."""
    return np.where((numbers != numbers.round(2)) & (np.abs(numbers) >= 1), (numbers * 1000).round(), numbers)


@pytest.mark.parametrize(
    ("numbers", "is_found"),
    [
        (misread(CHANCE.normal(7, 1, ROWS).round(3)), True),
        (misread(CHANCE.lognormal(3, 1.2, ROWS).clip(max=987.654).round(3)), True),
        (misread(CHANCE.normal(0, 20, ROWS).round(3)), True),
        (np.append(CHANCE.lognormal(2, 0.8, ROWS).round(2), [4_250, 7_310, 9_120, 12_600]), True),
        (np.append(CHANCE.normal(3400, 400, ROWS).round(), [3.25, 3.4, 2.95, 3.61]), False),
        (np.array([float(f"{value:.4g}") for value in CHANCE.lognormal(6, 3, ROWS)]), False),
        (CHANCE.lognormal(6, 2, ROWS).round(2), False),
    ],
)
def test_decimals_that_lost_their_point_are_told_from_large_numbers(numbers, is_found):
    assert has_thousandfold(distribution(numbers)) == is_found
