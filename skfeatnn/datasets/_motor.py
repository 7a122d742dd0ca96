"""A simulated motor portfolio, for trying out tariffs."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

# Each region's effect on the log of the frequency.
_REGIONS = {
    "capital": 0.5,
    "north": 0.1,
    "south": 0.3,
    "east": 0.1,
    "west": 0.0,
    "coast": 0.25,
    "hills": -0.2,
    "islands": -0.3,
}


def make_motor_portfolio(
    n_samples: int = 50_000, *, random_state: Any = None
) -> pd.DataFrame:
    """Simulate motor policies, with their numbers of claims and their costs.

    Claims are Poisson, at about 0.1 a year, and their sizes are gamma. Young drivers
    claim more, above all in powerful cars. No figure comes from real policies.

    Parameters
    ----------
    n_samples : int, default=50000
        Number of policies.
    random_state : int or Generator, optional
        Seeds the draw.

    Returns
    -------
    pandas.DataFrame
        `driver_age`, `car_age`, `power`, `fuel`, `region` and `bonus_malus`; the
        `years` insured; and the `claims` and their total `cost`.

    Examples
    --------
    >>> from skfeatnn.datasets import make_motor_portfolio
    >>> policies = make_motor_portfolio(random_state=0)
    >>> print(f"{policies.claims.sum() / policies.years.sum():.1f}")
    0.1
    """
    rng, n = np.random.default_rng(random_state), n_samples
    age = (18 + 70 * rng.beta(2, 3, n)).astype(int)
    car_age = rng.poisson(rng.gamma(2, 3.5, n))
    power = 5 * rng.lognormal(2.75, 0.3, n).astype(int)
    region = rng.choice(len(_REGIONS), n, p=np.array([4, 3, 3, 2, 2, 2, 1, 1]) / 18)
    is_diesel = rng.random(n) < 0.3 + 0.2 * (power > 90)
    bonus_malus = 50 + (rng.exponential(1, n) * 45 * np.exp((18 - age) / 15)).astype(
        int
    )
    frequency = 0.055 * np.exp(
        0.8 * np.exp((18 - age) / 6)
        + 0.02 * (age - 70).clip(0)
        + 0.9 * np.log(bonus_malus / 50)
        + 0.3 * (car_age < 2)
        - 0.025 * (car_age - 10).clip(0)
        + 0.12 * is_diesel
        + 0.6 * ((age < 28) & (power >= 100))
        + np.array(list(_REGIONS.values()))[region]
    )
    size = 1500 * (power / 80) ** 0.5 * np.exp(0.3 * (age < 25) - 0.02 * car_age)
    years = np.where(rng.random(n) < 0.5, 1, rng.uniform(0.02, 1, n).round(2))
    claims = rng.poisson(frequency * years)
    return pd.DataFrame(
        {
            "driver_age": age,
            "car_age": car_age,
            "power": power,
            "fuel": pd.Categorical.from_codes(
                is_diesel.astype(int), ["petrol", "diesel"]
            ),
            "region": pd.Categorical.from_codes(region, list(_REGIONS)),
            "bonus_malus": bonus_malus,
            "years": years,
            "claims": claims,
            "cost": rng.gamma(claims, size).round(2),
        }
    )
