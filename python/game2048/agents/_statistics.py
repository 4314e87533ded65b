"""Student's t distribution. SciPy has it too, and is too large to require for this alone."""

import math
from statistics import NormalDist


def tail_probability(t: float, freedom: float) -> float:
    """The chance of a value further from 0 than `t`, on either side."""
    total = freedom + t * t
    return _beta_share(freedom / total, t * t / total, freedom / 2, 0.5)


def quantile(confidence: float, freedom: float = math.inf) -> float:
    """The distance from 0 within which this share of the values lie."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must be between 0 and 1, such as 0.95, got {confidence}")
    # The answer lies between the normal distribution's and that for one degree of freedom.
    low, high = NormalDist().inv_cdf((1 + confidence) / 2), math.tan(confidence * math.pi / 2)
    while freedom < math.inf and high - low > 1e-13 * high:
        middle = (low + high) / 2
        is_short = tail_probability(middle, freedom) > 1 - confidence
        low, high = (middle, high) if is_short else (low, middle)
    return low


def _beta_share(x: float, rest: float, a: float, b: float) -> float:
    """The regularised incomplete beta function. `rest` is 1 - x, without its rounding."""
    if x == 0:
        return 0.0
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_share(rest, x, b, a)
    # Its continued fraction, from the far end. On this side it settles long before.
    fraction = 1.0
    for m in range(200, -1, -1):
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = 1 + odd / (1 + even / fraction)
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log(rest) - log_beta) / (a * fraction)
