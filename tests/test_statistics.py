from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

import blindmark
from blindmark.statistics.interval import interval
from blindmark.statistics.paired import sign_flip, swap_test
from blindmark.statistics.planning import error_bound

SIZES = [2] * 19 + [3] * 6


@pytest.mark.parametrize(
    ("counted", "expected"),
    [
        (SIZES, (0.915458, 1)),
        ([0] * 25, (0, 0.084542)),
        ([1, *SIZES[1:]], (0.883552, 0.999848)),
        ([*SIZES[:-2], 0, 0], (0.652226, 0.988234)),
    ],
)
def test_the_reference_intervals(counted, expected):
    assert interval(counted, SIZES) == pytest.approx(expected, abs=1e-6)
    assert interval([*counted, 0], [*SIZES, 0]) == interval(counted, SIZES)


def test_one_record_counts_as_one_value_and_none_has_no_interval():
    assert (interval([3], [3]), interval([0], [0])) == (pytest.approx((0.025, 1)), None)


@pytest.mark.parametrize("right", [0, 1, 20, 40])
def test_with_one_value_a_record_the_interval_is_clopper_pearson(right):
    # Short of 0 and 1, the variance's k/(k-1) makes the effective size 39.
    size = 40 if right in (0, 40) else 39
    expected = proportion_confint(right / 40 * size, size, method="beta")
    assert interval([1] * right + [0] * (40 - right), [1] * 40) == pytest.approx(expected)


def test_the_reference_sign_flip():
    assert sign_flip([3, 2, 1, 1, 1, -1]) == 0.15625


@settings(max_examples=30)
@given(st.lists(st.integers(-4, 4), min_size=2, max_size=9))
def test_the_sign_flip_agrees_with_scipy(changes):
    expected = stats.permutation_test((changes,), np.sum, permutation_type="samples", n_resamples=np.inf).pvalue
    assert sign_flip(changes) == pytest.approx(expected)


@pytest.mark.parametrize(("gains", "losses"), [(9, 2), (0, 5), (20_300, 20_000)])
def test_with_one_value_a_record_the_sign_flip_is_mcnemars_exact_test(gains, losses):
    assert sign_flip([1] * gains + [-1] * losses) == pytest.approx(mcnemar([[0, gains], [losses, 0]]).pvalue)


def test_the_swap_test_is_seeded_and_agrees_with_trying_every_swap():
    rows = np.array([[1, 2, 2, 2], [0, 2, 1, 1], [2, 3, 3, 3], [1, 1, 1, 1], [0, 1, 1, 2], [2, 2, 1, 2], [1, 2, 2, 2]])

    def statistic(y_a, m_a, y_b, m_b):
        p_a, p_b = y_a.sum() / m_a.sum(), y_b.sum() / m_b.sum()
        return abs(p_b - p_a) / np.sqrt((((y_b - p_b * m_b) / m_b.sum() - (y_a - p_a * m_a) / m_a.sum()) ** 2).sum())

    swaps = (np.where(np.array(swap)[:, None], rows[:, [2, 3, 0, 1]], rows) for swap in product((0, 1), repeat=7))
    exact = np.mean([statistic(*each.T) >= statistic(*rows.T) - 1e-9 for each in swaps])
    assert swap_test(*rows.T) == swap_test(*rows.T) == pytest.approx(exact, abs=0.015)


def test_the_swap_test_of_equal_runs_is_1_and_of_an_empty_one_is_none():
    assert (swap_test([1, 2], [2, 2], [1, 2], [2, 2]), swap_test([1], [2], [0], [0])) == (1, None)


def test_planning_gives_the_reference_sizes():
    assert [blindmark.plan(claim).independent for claim in ("5%", "under 2% wrong", 0.01)] == [59, 149, 299]
    plan = blindmark.plan("2%", per_record=3, write_rate="50%")
    assert (plan.written, plan.hidden) == (209, 418)


def test_the_error_bound_agrees_with_scipy():
    assert error_bound(100, 2) == pytest.approx(stats.binomtest(2, 100, alternative="less").proportion_ci().high)
