"""How many values a claim needs."""

from bisect import bisect_left

from scipy.special import betaincinv

MOST_VALUES = 10**9


def error_bound(values: int, wrong: int = 0) -> float:
    """The one-sided 95% upper bound on the error rate of independent values."""
    return float(betaincinv(wrong + 1, values - wrong, 0.95)) if values > wrong else 1.0


def values_needed(error_rate: float, wrong: int = 0) -> int:
    """The fewest independent values that bound the error rate, with this many of them wrong."""
    return bisect_left(range(MOST_VALUES), True, key=lambda values: error_bound(values, wrong) <= error_rate)
