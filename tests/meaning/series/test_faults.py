import numpy as np
import pytest

from datavet.meaning.series.series import faults_in
from datavet.meaning.series.stuck import frozen_with
from tests.support.series import every, habits, lined_up, measures

MEASURES = measures(0)
SOUND = MEASURES | habits(0)


def faults(step, values):
    found = faults_in(*lined_up(every(step, len(values))), np.asarray(values, dtype=float))
    stuck = found.runs.where(found.runs.is_stuck)
    return list(zip(stuck.first, stuck.last + 1, strict=True)), found.shifts


@pytest.mark.parametrize("name", SOUND)
def test_a_habit_is_no_fault(name):
    assert faults(*SOUND[name]) == ([], [])


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.parametrize(("factor", "returns"), [(10, False), (0.001, True)])
def test_another_scale_is_found_with_its_ends_and_its_factor(name, factor, returns):
    step, values = MEASURES[name]
    values, start = values.astype(float), len(values) // 2
    end = start + len(values) // 5 if returns else len(values)
    values[start:end] *= factor
    stuck, [shift] = faults(step, values)
    night = 14 if name == "sun" else 0
    assert (shift.first, shift.last + 1) == pytest.approx((start, end), abs=night)
    assert (stuck, shift.returns, shift.factor) == ([], returns, pytest.approx(factor, rel=0.45))


def test_an_offset_smaller_than_the_daily_cycle_is_found():
    values = 50 + 10 * np.sin(np.arange(2400) * np.pi / 12) + np.random.default_rng(0).normal(size=2400)
    values[1210:] += 8
    __, [shift] = faults("h", values)
    assert (shift.first, shift.after - shift.before) == (1210, pytest.approx(8, abs=1))


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.parametrize("is_dead", [False, True])
def test_a_frozen_stretch_is_stuck_and_no_shift(name, is_dead):
    step, values = MEASURES[name]
    values, start = values.astype(float), len(values) // 2 + 6
    end = start + len(values) // 10
    values[start:end] = 0 if is_dead else values[start]
    [stuck], shifts = faults(step, values)
    assert (stuck, shifts) == (pytest.approx((start, end), abs=14 if name == "sun" else 1), [])


def test_a_short_run_is_stuck_if_another_column_froze_with_it():
    values = np.random.default_rng(0).integers(0, 3, 2000).cumsum() % 50 + 0.5
    values[1000:1010] = 20.25
    runs = faults_in(*lined_up(every("h", 2000)), values).runs
    assert not runs.is_stuck.any()
    together = frozen_with(runs, np.array([1000]), np.array([1009]))
    assert together.first[together.is_stuck].tolist() == [1000]


def test_series_on_different_levels_are_each_judged_alone():
    values = np.random.default_rng(0).normal(10, 1, (300, 80)) * 10.0 ** (np.arange(300) % 4)[:, None]
    values[17, 40:] *= 5
    timeline, cadence = lined_up(np.tile(every("D", 80), 300), np.arange(300).repeat(80))
    assert [shift[:2] for shift in faults_in(timeline, cadence, values.ravel()).shifts] == [(1400, 1439)]
