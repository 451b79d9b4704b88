"""The 95% interval of a share whose values fail together by record."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv, stdtrit


def interval(counted: ArrayLike, among: ArrayLike, min_correlation: float = 0.2) -> tuple[float, float] | None:
    """Korn-Graubard, with a floor on the correlation that keeps it honest when every value is right.

    Record i has `counted[i]` of `among[i]`. A share of nothing has no interval.
    """
    y, m = np.asarray(counted, dtype=float), np.asarray(among, dtype=float)
    y, m = y[m > 0], m[m > 0]
    if not (k := len(m)):
        return None
    n = m.sum()
    p = y.sum() / n
    effect = max(1 + min_correlation * ((m**2).sum() / n - 1), 1)
    size = 1.0
    if k > 1:
        if 0 < p < 1:
            variance = k / (k - 1) * ((y - p * m) ** 2).sum() / n**2
            effect = max(effect, n * variance / (p * (1 - p)))
        size = max(1, n / effect * (stdtrit(n - 1, 0.975) / stdtrit(k - 1, 0.975)) ** 2)
    x = p * size
    low = betaincinv(x, size - x + 1, 0.025) if p > 0 else 0
    high = betaincinv(x + 1, size - x, 0.975) if p < 1 else 1
    return float(low), float(high)
