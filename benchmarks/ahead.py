"""Error and coverage of `predict`, on bursts that the population model was not trained on.

Usage: python benchmarks/ahead.py [--part validation] [--settings WEIGHTS]
"""

import argparse
from collections.abc import Sequence
from functools import partial

import numpy as np

from grbplateau import LightCurve
from grbplateau.batch import Batch, Failure
from grbplateau.reconstruction import Model
from grbplateau.reconstruction.population.corpus import load_corpus
from grbplateau.reconstruction.prediction_scores import ForecastScore, score_forecast
from grbplateau.reconstruction.settings import read_settings

type Horizon = tuple[float, float]
"""The start and end of the scored time interval, in dex after the cutoff."""

CUTOFFS_SECONDS = (2000, 20_000, 86_400)
NEAR_HORIZON_DEX = (0.3, 1.3)
FAR_HORIZON_DEX = (1.3, 2.0)
HORIZONS_AND_LIMITS = (
    (NEAR_HORIZON_DEX, True),
    (NEAR_HORIZON_DEX, False),
    (FAR_HORIZON_DEX, True),
)
"""Each horizon, and whether a light curve that ends before it is scored as an upper limit."""


def append_upper_limit(curve: LightCurve, cutoff_seconds: int, horizon_dex: Horizon) -> LightCurve:
    """Add an upper limit at the middle of the horizon, if the light curve ends before it.

    The archive has no upper limits, so such an afterglow is assumed to stay below its last flux.
    """
    limit_time = cutoff_seconds * 10 ** np.mean(horizon_dex)
    if not cutoff_seconds < curve.time[-1] < limit_time:
        return curve
    row_indices = np.append(np.arange(len(curve)), -1)
    return curve.select(row_indices).replace(
        time=np.append(curve.time, limit_time),
        time_lo=np.append(curve.time_lo, limit_time),
        time_hi=np.append(curve.time_hi, limit_time),
        upper_limit=np.append(curve.upper_limit, True),
    )


def score_curve(
    curve: LightCurve,
    *,
    model: Model | None,
    cutoff_seconds: int,
    horizon_dex: Horizon,
    use_limits: bool,
) -> ForecastScore | None:
    if use_limits:
        curve = append_upper_limit(curve, cutoff_seconds, horizon_dex)
    return score_forecast(curve, cutoff_seconds, horizon_dex, model=model)


def print_mean_score(label: str, results: Sequence[ForecastScore | Failure | None]) -> None:
    scores = [result for result in results if isinstance(result, ForecastScore)]
    mean = ForecastScore(*np.mean(scores, axis=0))
    print(
        f"  {label:42} {len(scores):3} curves: error {mean.error:.3f} dex, "
        f"{mean.error / mean.power_law_error:.2f} of a power law's; "
        f"68% coverage {mean.coverage_68:.1%}, 95% coverage {mean.coverage_95:.1%}; "
        f"mean rank {mean.rank:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", default="test", help="the split: train, validation or test")
    parser.add_argument("--settings", help="weights that `grbplateau train` wrote")
    options = parser.parse_args()
    model = read_settings(options.settings) if options.settings else None

    for data_set_name, curves in load_corpus(options.part).items():
        print(data_set_name)
        for horizon_dex, use_limits in HORIZONS_AND_LIMITS:
            limits_label = "limits" if use_limits else "no limits"
            for cutoff_seconds in CUTOFFS_SECONDS:
                task = partial(
                    score_curve,
                    model=model,
                    cutoff_seconds=cutoff_seconds,
                    horizon_dex=horizon_dex,
                    use_limits=use_limits,
                )
                label = f"cutoff {cutoff_seconds} s, {horizon_dex} dex, {limits_label}"
                print_mean_score(label, Batch().map(task, curves))


if __name__ == "__main__":
    main()
